# Runs at install time. An archive built for link-time optimisation holds one compiler version's
# bytecode, which no other can link. A partial link turns it into machine code, and keeps the
# inlining between its files. That is slow, and cpack installs once for each package, so the build
# folder keeps the result.
#
# Fat objects would not do: Clang 14 has none, and another GCC would still pick the bytecode.
function(gort_finish_lto archive compiler_id compiler ar build)
  if(NOT CMAKE_INSTALL_CONFIG_NAME MATCHES "^[Rr][Ee][Ll]")  # Release or RelWithDebInfo
    return()
  endif()
  cmake_path(ABSOLUTE_PATH archive BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/")
  set(archive "$ENV{DESTDIR}${archive}")
  cmake_path(GET archive FILENAME name)
  file(SHA256 "${archive}" hash)
  set(kept "${build}/${name}.${hash}")
  if(EXISTS "${kept}")
    file(COPY_FILE "${kept}" "${archive}")
    return()
  endif()

  cmake_path(REPLACE_EXTENSION archive .o OUTPUT_VARIABLE object)
  if(compiler_id STREQUAL "GNU")
    # With several partitions, local clones become global, and two archives may define the same.
    set(flags -flto -flto-partition=one -flinker-output=nolto-rel)
  else()
    set(flags -flto -O2)
  endif()
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND "${compiler}" ${flags} -r -nostdlib
                  -o "${object}" -Wl,--whole-archive "${archive}" -Wl,--no-whole-archive)
  file(REMOVE "${archive}")
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND "${ar}" qcs "${archive}" "${object}")
  file(REMOVE "${object}")

  # It appears whole, since another installation may be running; and the folder may be read-only.
  string(RANDOM part)
  file(COPY_FILE "${archive}" "${kept}.${part}" RESULT failure)
  if(NOT failure)
    file(GLOB stale "${build}/${name}.*")
    list(FILTER stale EXCLUDE REGEX "${hash}")
    file(RENAME "${kept}.${part}" "${kept}")
    file(REMOVE "${kept}.${part}" ${stale})
  endif()
endfunction()
