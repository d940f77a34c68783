# gort_prologue_checks(SOURCES <file>...)
#
# Makes each function in these files check, as it starts, whether its goroutine should step aside.
# That is what lets Preempt::kCooperative stop code that calls nothing of the runtime. A check costs
# two calls, so functions from system headers and gort's own are left out.
function(gort_prologue_checks)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "SOURCES")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: gort_prologue_checks(SOURCES <file>...)")
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    # Clang cannot leave out files, but it can leave out all that it inlines.
    set(flags -finstrument-functions-after-inlining)
  else()
    list(JOIN CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES "," system)
    set(flags -finstrument-functions
              "-finstrument-functions-exclude-file-list=${system},include/gort/")
  endif()
  set_property(SOURCE ${arg_SOURCES} APPEND PROPERTY COMPILE_OPTIONS ${flags})
endfunction()
