# Defines gort::llhttp, the HTTP parser.
#
# Before 9.2.1 llhttp accepts folded and nameless headers, and Debian 12 has only 8.1. So where the
# system has no good one, Debian 13's package is unpacked under the build folder: apt fetches it
# from the machine's own mirror and checks its signature. That needs no root and installs nothing.
include_guard(GLOBAL)

set(GORT_LLHTTP_DIR "${PROJECT_BINARY_DIR}/llhttp" CACHE PATH
    "Where Debian's llhttp is unpacked if the system has none; build folders may share it")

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

function(gort_llhttp_run step)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${GORT_LLHTTP_DIR}/apt" TIMEOUT 600
                  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    gort_llhttp_fail("${step} failed (${status}):\n${output}")
  endif()
endfunction()

function(gort_debian_mirror result)
  set(ask apt-get indextargets --format "$(REPO_URI)")
  execute_process(COMMAND ${ask} "Identifier: Packages" "Label: Debian" OUTPUT_VARIABLE mirrors)
  cmake_host_system_information(RESULT os QUERY DISTRIB_ID)
  if(NOT mirrors AND os STREQUAL "debian")
    # Container images come without package lists, and so without labels.
    cmake_host_system_information(RESULT codename QUERY DISTRIB_VERSION_CODENAME)
    execute_process(COMMAND ${ask} --no-release-info "Identifier: Packages" "Release: ${codename}"
                            "Component: main" OUTPUT_VARIABLE mirrors)
  endif()
  if(NOT mirrors MATCHES "^[^\n]+")
    gort_llhttp_fail("apt has no Debian mirror to fetch it from.")
  endif()
  set(${result} "${CMAKE_MATCH_0}" PARENT_SCOPE)
endfunction()

function(gort_unpack_llhttp triplet into)
  find_program(apt_get apt-get NO_CACHE)
  set(keyring /usr/share/keyrings/debian-archive-keyring.gpg)
  if(NOT apt_get OR NOT EXISTS ${keyring})
    gort_llhttp_fail("this system has no apt with Debian's keys to fetch it.")
  endif()
  if(triplet MATCHES "^x86_64-")
    set(arch amd64)
  elseif(triplet MATCHES "^aarch64-")
    set(arch arm64)
  else()
    gort_llhttp_fail("only x86-64 and AArch64 builds can fetch it, not '${triplet}'.")
  endif()
  gort_debian_mirror(mirror)
  message(STATUS "Fetching Debian 13's libllhttp-dev (${arch}) into ${GORT_LLHTTP_DIR}")

  set(state "${GORT_LLHTTP_DIR}/apt")
  file(REMOVE_RECURSE "${state}")
  file(MAKE_DIRECTORY "${state}/lists/partial" "${state}/cache/archives/partial" "${state}/empty")
  file(TOUCH "${state}/status")
  file(WRITE "${state}/sources.list"
       "deb [arch=${arch} signed-by=${keyring} target=Packages] ${mirror} trixie main\n")
  # The system's proxy settings stay; its hooks, which act on the system's own state, do not.
  file(WRITE "${state}/apt.conf" "
#clear APT::Update;
#clear APT::Architectures;
#clear APT::Default-Release;
APT::Architecture \"${arch}\";
Dir::Etc::SourceList \"${state}/sources.list\";
Dir::Etc::SourceParts \"${state}/empty\";
Dir::Etc::Preferences \"${state}/status\";
Dir::Etc::PreferencesParts \"${state}/empty\";
Dir::State::Lists \"${state}/lists\";
Dir::State::Status \"${state}/status\";
Dir::Cache \"${state}/cache\";
")
  set(apt ${apt_get} -q -c "${state}/apt.conf")
  gort_llhttp_run("reading Debian 13's package list" ${apt} --error-on=any update)
  gort_llhttp_run("downloading Debian 13's package" ${apt} download libllhttp-dev)
  file(GLOB package "${state}/*.deb")
  gort_llhttp_run("unpacking Debian 13's package" dpkg -x "${package}" "${state}/unpacked")
  file(REMOVE_RECURSE "${into}")
  file(RENAME "${state}/unpacked" "${into}")
  file(REMOVE_RECURSE "${state}")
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
    set(triplet "${CMAKE_LIBRARY_ARCHITECTURE}")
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
