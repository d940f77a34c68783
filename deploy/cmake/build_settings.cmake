# How gort's own targets are compiled. Everything here is private to them.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# With the tests, dozens of programs link the libraries, and each would optimise them anew. So GCC's
# archives then hold machine code beside the bytecode. Without the apps, too few do for that to pay.
set(keeps_machine_code OFF)
if(GORT_BUILD_TESTS AND GORT_BUILD_APPS AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(keeps_machine_code ON)
endif()

# Call this on every library and program of the project.
function(gort_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # File by file, most of the time would go into reading the same system headers.
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF
    UNITY_BUILD ${GORT_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${target} PROPERTIES SYSTEM ON)  # a user's warnings skip our headers
  endif()
  # Frame pointers: goroutine dumps and perf walk them.
  set(flags -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
            -Wno-missing-field-initializers -fno-omit-frame-pointer -fstack-clash-protection)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    list(APPEND flags -Wthread-safety)
  endif()
  if(GORT_WERROR)
    list(APPEND flags -Werror)
  endif()
  if(GORT_SANITIZE)
    list(APPEND flags -fsanitize=${GORT_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${GORT_SANITIZE})
  elseif(GORT_LTO)
    set_target_properties(${target} PROPERTIES
      INTERPROCEDURAL_OPTIMIZATION_RELEASE ON INTERPROCEDURAL_OPTIMIZATION_RELWITHDEBINFO ON)
    get_target_property(type ${target} TYPE)
    if(keeps_machine_code AND type STREQUAL "STATIC_LIBRARY")
      list(APPEND flags -ffat-lto-objects)
    endif()
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
endfunction()

# Call this after gort_target, where link-time optimisation would only slow the build.
function(gort_without_lto target)
  set_target_properties(${target} PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF INTERPROCEDURAL_OPTIMIZATION_RELWITHDEBINFO OFF)
  if(keeps_machine_code)
    target_link_options(${target} PRIVATE -fno-lto)
  endif()
endfunction()
