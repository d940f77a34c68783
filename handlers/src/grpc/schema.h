// The .proto files of this folder, and messages of their types.
//
// Not chosen: generated code. It takes far longer to compile than all of this, and reflection needs
// the descriptors anyway.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/dynamic_message.h>

#include <memory>
#include <string>
#include <vector>

namespace gort::handlers::grpc {

namespace protobuf = google::protobuf;

/// A view of a message's fields, by their names. A wrong name or type ends the process.
class Fields {
 public:
  explicit Fields(protobuf::Message& message) noexcept : message_(&message) {}

  bool has(const char* name) const { return access().HasField(*message_, field(name)); }
  std::string text(const char* name) const { return access().GetString(*message_, field(name)); }
  double real(const char* name) const { return access().GetDouble(*message_, field(name)); }
  std::uint32_t count(const char* name) const { return access().GetUInt32(*message_, field(name)); }

  /// Appends, if the field is repeated.
  void set(const char* name, std::string text) const;
  /// Any whole number of 32 bits, or an enum.
  void set(const char* name, std::uint32_t number) const;
  /// The message in that field, or a new one at its end if it is repeated.
  Fields child(const char* name) const;

  protobuf::Message& message() const noexcept { return *message_; }

 private:
  const protobuf::Reflection& access() const { return *message_->GetReflection(); }
  const protobuf::FieldDescriptor* field(const char* name) const {
    return message_->GetDescriptor()->FindFieldByName(name);
  }

  protobuf::Message* message_;
};

/// Any goroutine may use it.
class Schema {
 public:
  /// A method, with an empty message of each of its two types.
  struct Method {
    std::string path;
    const protobuf::Message* request;
    const protobuf::Message* reply;
  };

  Schema();

  const protobuf::DescriptorPool& pool() const noexcept { return pool_; }
  /// Their full names.
  const std::vector<std::string>& services() const noexcept { return services_; }
  Method method(const std::string& service, const std::string& name);

 private:
  void add(const protobuf::FileDescriptorProto& file);

  protobuf::DescriptorPool pool_;
  protobuf::DynamicMessageFactory factory_;
  std::vector<std::string> services_;
};

}  // namespace gort::handlers::grpc
