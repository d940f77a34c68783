# Defines gort::llhttp, the HTTP parser.
#
# Before 9.2.1 llhttp accepts folded and nameless headers, and Debian 12 has only 8.1. So where the
# system has no good one, the package of Debian 13 or Ubuntu 26.04 is unpacked in the build folder.
include_guard(GLOBAL)

set(GORT_LLHTTP_DIR "${PROJECT_BINARY_DIR}/llhttp" CACHE PATH
    "Where llhttp is unpacked if the system has none; build folders may share it")

function(gort_llhttp_fail cause)
  message(FATAL_ERROR "gort needs llhttp 9.2.1 or later. None is installed, and ${cause}\n"
    "Install it (libllhttp-dev, llhttp-devel or llhttp), or build it and name its prefix with "
    "-DCMAKE_PREFIX_PATH.")
endfunction()

# A validator for find_path().
function(gort_llhttp_is_recent result include_dir)
  file(STRINGS "${include_dir}/llhttp.h" lines REGEX "^#define LLHTTP_VERSION_")
  string(REGEX MATCHALL "[0-9]+" parts "${lines}")
  list(JOIN parts "." version)
  if(version VERSION_LESS 9.2.1)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(gort_unpack_llhttp triplet into)
  if(triplet MATCHES "^x86_64-")
    set(arch amd64)
  elseif(triplet MATCHES "^aarch64-")
    set(arch arm64)
  else()
    gort_llhttp_fail("there is no package for ${triplet}.")
  endif()
  cmake_host_system_information(RESULT family QUERY DISTRIB_ID)
  cmake_host_system_information(RESULT like QUERY DISTRIB_ID_LIKE)
  if("${family} ${like}" MATCHES ubuntu)
    set(release ubuntu/resolute)
  else()
    set(release debian/trixie)
  endif()
  message(STATUS "Fetching libllhttp-dev (${release}, ${arch}) into ${GORT_LLHTTP_DIR}")
  file(REMOVE_RECURSE "${into}")
  execute_process(COMMAND bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../unpack_debs.sh"
                          --release ${release} "${into}" ${arch} libllhttp-dev
                  TIMEOUT 600 RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    gort_llhttp_fail("fetching the package of ${release} failed (${status}):\n${output}")
  endif()
endfunction()

function(gort_import_llhttp)
  find_path(llhttp_include llhttp.h VALIDATOR gort_llhttp_is_recent NO_CACHE)
  if(llhttp_include)
    cmake_path(GET llhttp_include PARENT_PATH prefix)
    # Some distributions ship only the shared library.
    find_library(llhttp_library NAMES libllhttp.a llhttp NAMES_PER_DIR NO_CACHE
                 HINTS "${prefix}/lib" "${prefix}/lib64")
  endif()
  if(NOT llhttp_library)
    set(triplet "${CMAKE_SYSTEM_PROCESSOR}-linux-gnu")
    set(root "${GORT_LLHTTP_DIR}/${triplet}")
    set(llhttp_include "${root}/usr/include")
    set(llhttp_library "${root}/usr/lib/${triplet}/libllhttp.a")
    file(LOCK "${GORT_LLHTTP_DIR}" DIRECTORY GUARD FUNCTION)
    if(NOT EXISTS "${llhttp_library}")
      gort_unpack_llhttp("${triplet}" "${root}")
    endif()
  endif()
  message(STATUS "Using llhttp: ${llhttp_library}")
  add_library(gort::llhttp UNKNOWN IMPORTED GLOBAL)
  set_target_properties(gort::llhttp PROPERTIES IMPORTED_LOCATION "${llhttp_library}"
                        INTERFACE_INCLUDE_DIRECTORIES "${llhttp_include}")
endfunction()

gort_import_llhttp()
