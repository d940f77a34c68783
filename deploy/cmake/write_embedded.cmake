# Writes OUTPUT, the source of the function NAME in NAMESPACE, with the bytes of FILES.
set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include <gort/internal/embedded.h>

namespace ${NAMESPACE} {
std::span<const http::detail::Embedded> ${NAME}() noexcept {
  static constexpr http::detail::Embedded kFiles[] = {
${entries}  };
  return kFiles;
}
}
")
