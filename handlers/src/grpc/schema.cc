#include "schema.h"

#include <google/protobuf/descriptor.pb.h>

#include <stdexcept>

#include "../embedded.h"

namespace gort::handlers::grpc {
namespace {

void toAlpha(std::string& name) {
  constexpr std::string_view kPackage = "grpc.reflection.v1";
  if (const std::size_t at = name.find(kPackage); at != std::string::npos) {
    name.insert(at + kPackage.size(), "alpha");
  }
}

// The same messages, under the package that older clients ask for.
protobuf::FileDescriptorProto alphaOf(protobuf::FileDescriptorProto file) {
  file.set_name("reflection_v1alpha.proto");
  toAlpha(*file.mutable_package());
  for (auto& method : *file.mutable_service(0)->mutable_method()) {
    toAlpha(*method.mutable_input_type());
    toAlpha(*method.mutable_output_type());
  }
  for (auto& type : *file.mutable_message_type()) {
    for (auto& field : *type.mutable_field()) {
      if (field.has_type_name()) toAlpha(*field.mutable_type_name());
    }
  }
  return file;
}

}  // namespace

void Fields::set(const char* name, std::string text) const {
  const protobuf::FieldDescriptor* to = field(name);
  to->is_repeated() ? access().AddString(message_, to, std::move(text))
                    : access().SetString(message_, to, std::move(text));
}

void Fields::set(const char* name, std::uint32_t number) const {
  const protobuf::FieldDescriptor* to = field(name);
  if (to->cpp_type() == protobuf::FieldDescriptor::CPPTYPE_UINT32) {
    access().SetUInt32(message_, to, number);
  } else if (to->cpp_type() == protobuf::FieldDescriptor::CPPTYPE_ENUM) {
    access().SetEnumValue(message_, to, static_cast<int>(number));
  } else {
    access().SetInt32(message_, to, static_cast<int>(number));
  }
}

Fields Fields::child(const char* name) const {
  const protobuf::FieldDescriptor* of = field(name);
  return Fields(of->is_repeated() ? *access().AddMessage(message_, of)
                                  : *access().MutableMessage(message_, of));
}

Schema::Schema() {
  const std::string_view bytes = protoFiles().front().bytes;
  protobuf::FileDescriptorSet all;
  if (!all.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw std::runtime_error("protobuf cannot read what protoc has written");
  }
  for (const protobuf::FileDescriptorProto& file : all.file()) {
    add(file);
    if (file.package() == "grpc.reflection.v1") add(alphaOf(file));
  }
}

void Schema::add(const protobuf::FileDescriptorProto& file) {
  const protobuf::FileDescriptor* built = pool_.BuildFile(file);
  if (built == nullptr) throw std::runtime_error("protobuf refuses " + file.name());
  services_.emplace_back(built->service(0)->full_name());
}

Schema::Method Schema::method(const std::string& service, const std::string& name) {
  const protobuf::MethodDescriptor* found = pool_.FindMethodByName(service + '.' + name);
  return {'/' + service + '/' + name, factory_.GetPrototype(found->input_type()),
          factory_.GetPrototype(found->output_type())};
}

}  // namespace gort::handlers::grpc
