if(NOT GORT_BUILD_APPS)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_test(NAME examples.runtime COMMAND Python3::Interpreter -B -m unittest -v test_runtime_examples
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
# Alone, since two of the examples share out a fixed stretch of wall time.
set_tests_properties(examples.runtime PROPERTIES
  ENVIRONMENT "GORT_BIN=$<TARGET_FILE_DIR:example-tour>;GORT_SANITIZE=${GORT_SANITIZE}"
  LABELS examples TIMEOUT 120 RUN_SERIAL ON)

# The manual's snippets, as one program.
set(manual ${PROJECT_SOURCE_DIR}/docs/library.md ${PROJECT_SOURCE_DIR}/docs/tracing.md)
add_custom_command(OUTPUT snippets.cc DEPENDS snippets.py ${manual}
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/snippets.py snippets.cc ${manual})
add_executable(example-snippets ${CMAKE_CURRENT_BINARY_DIR}/snippets.cc)
gort_target(example-snippets)
gort_without_lto(example-snippets)
target_link_libraries(example-snippets PRIVATE gort::netpoll)
