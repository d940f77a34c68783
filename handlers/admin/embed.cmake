# Writes OUTPUT, the source of pageFiles(), with the bytes of FILES.
set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", \"${bytes}\"},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"page_files.h\"

std::span<const gort::handlers::PageFile> gort::handlers::pageFiles() noexcept {
  static constexpr PageFile kFiles[] = {
${entries}  };
  return kFiles;
}
")
