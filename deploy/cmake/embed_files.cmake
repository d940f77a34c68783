# Writes OUTPUT, the source of the function NAME of handlers/src/embedded.h, with the bytes of FILES.
set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"embedded.h\"

std::span<const gort::handlers::Embedded> gort::handlers::${NAME}() noexcept {
  static constexpr Embedded kFiles[] = {
${entries}  };
  return kFiles;
}
")
