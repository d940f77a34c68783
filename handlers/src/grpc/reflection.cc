// grpc.reflection.v1.ServerReflection. Our files import nothing and extend nothing.
#include <google/protobuf/descriptor.pb.h>

#include "services.h"

namespace gort::handlers::grpc {
namespace {

bool addFile(Fields reply, const protobuf::FileDescriptor* file) {
  if (file == nullptr) return false;
  protobuf::FileDescriptorProto described;
  file->CopyTo(&described);
  file->CopyJsonNameTo(&described);
  file->CopySourceCodeInfoTo(&described);  // grpcurl shows the comments
  reply.child("file_descriptor_response")
      .set("file_descriptor_proto", described.SerializeAsString());
  return true;
}

/// False if what is asked for does not exist.
bool answerQuestion(Fields asked, Fields reply, const Schema& schema) {
  const protobuf::DescriptorPool& pool = schema.pool();
  if (asked.has("file_by_filename")) {
    return addFile(reply, pool.FindFileByName(asked.text("file_by_filename")));
  }
  if (asked.has("file_containing_symbol")) {
    return addFile(reply, pool.FindFileContainingSymbol(asked.text("file_containing_symbol")));
  }
  if (asked.has("list_services")) {
    const Fields list = reply.child("list_services_response");
    for (const std::string& name : schema.services()) list.child("service").set("name", name);
    return true;
  }
  const std::string type = asked.text("all_extension_numbers_of_type");
  if (pool.FindMessageTypeByName(type) == nullptr) return false;
  reply.child("all_extension_numbers_response").set("base_type_name", type);
  return true;
}

}  // namespace

// A client may keep this call open for as long as it runs, so a shutdown does not wait for it.
void reflect(Call& call, const Context& context) {
  while (const std::optional<Fields> asked = call.receive(context.site->drain)) {
    const Fields reply = call.reply();
    reply.set("valid_host", asked->text("host"));
    reply.child("original_request").message().CopyFrom(asked->message());
    if (!answerQuestion(*asked, reply, context.schema)) {
      const Fields error = reply.child("error_response");
      error.set("error_code", static_cast<std::uint32_t>(Code::kNotFound));
      error.set("error_message", "there is no such file, symbol or extension");
    }
    call.send();
  }
}

}  // namespace gort::handlers::grpc
