// The files that the build puts into the binary.
#pragma once

#include <gort/internal/embedded.h>

namespace gort::handlers {

using http::detail::Embedded;

/// src/httpbin/samples/
std::span<const Embedded> sampleFiles() noexcept;
/// One FileDescriptorSet, of the .proto files in src/grpc/.
std::span<const Embedded> protoFiles() noexcept;

}  // namespace gort::handlers
