// The files that the build puts into the binary.
#pragma once

#include <span>
#include <string_view>

namespace gort::handlers {

struct Embedded {
  std::string_view name;
  std::string_view bytes;
};

/// admin/page/
std::span<const Embedded> pageFiles() noexcept;
/// src/httpbin/samples/
std::span<const Embedded> sampleFiles() noexcept;
/// One FileDescriptorSet, of the .proto files in src/grpc/.
std::span<const Embedded> protoFiles() noexcept;

}  // namespace gort::handlers
