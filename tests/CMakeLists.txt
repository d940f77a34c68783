find_package(GTest REQUIRED)
include(GoogleTest)

# Test code takes longer to compile than to run, so it is not optimised.
function(gort_test_code target)
  target_compile_options(${target} PRIVATE -O0 -g1)
  gort_without_lto(${target})
endfunction()

# gort_test(<name> SOURCES <file>... [LIBRARIES <target>...] [LABEL <label>] [OPTIMISED])
#
# OPTIMISED is for tests of what the optimiser may do: they are compiled as the product is.
function(gort_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OPTIMISED" "LABEL" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  gort_target(${name})
  if(GORT_SANITIZE OR NOT arg_OPTIMISED)
    gort_test_code(${name})
  endif()
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  if(NOT GORT_SANITIZE)
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                         PROPERTIES TIMEOUT 120 LABELS "${arg_LABEL}")
    return()
  endif()
  # A sanitizer takes longer to start than most tests to run, so many share a process.
  foreach(shard RANGE 3)
    add_test(NAME ${name}.${shard} COMMAND ${name} --gtest_brief=1
             --gtest_death_test_style=threadsafe)
    set_tests_properties(${name}.${shard} PROPERTIES TIMEOUT 600 LABELS "${arg_LABEL}"
                         ENVIRONMENT "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}")
  endforeach()
endfunction()

add_subdirectory(policy)
add_subdirectory(runtime)
add_subdirectory(netpoll)
add_subdirectory(model)
add_subdirectory(stress)
add_subdirectory(sanitizers)
add_subdirectory(http)
add_subdirectory(handlers)
add_subdirectory(app)
add_subdirectory(fuzz)
add_subdirectory(loadtest)
add_subdirectory(e2e)
add_subdirectory(examples)
add_subdirectory(package)
add_subdirectory(deploy)
add_subdirectory(debug)
add_subdirectory(admin)
add_subdirectory(faults)
add_subdirectory(layers)
