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

# This one serves until it gets a signal, so it is only built.
set(page ${PROJECT_SOURCE_DIR}/docs/admin.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```cpp\n([^`]*)```" snippet "${text}")
file(CONFIGURE OUTPUT admin_snippet.cc CONTENT "@CMAKE_MATCH_1@" @ONLY)
add_executable(example-admin-snippet ${CMAKE_CURRENT_BINARY_DIR}/admin_snippet.cc)
gort_target(example-admin-snippet)
gort_without_lto(example-admin-snippet)
target_link_libraries(example-admin-snippet PRIVATE gort::admin)
