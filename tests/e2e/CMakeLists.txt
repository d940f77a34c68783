if(NOT GORT_BUILD_APPS)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

foreach(suite clients lifecycle scheduling)
  add_test(NAME e2e.${suite} COMMAND Python3::Interpreter -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(e2e.${suite} PROPERTIES
    ENVIRONMENT GORT_ECHO=$<TARGET_FILE:gort-echo> LABELS e2e TIMEOUT 300)
endforeach()

# The program in the manual is built from the manual, and run by test_clients.py.
set(manual ${PROJECT_SOURCE_DIR}/docs/http-library.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
string(REGEX MATCH "```cpp\n([^`]*)```" _ "${text}")
file(CONFIGURE OUTPUT manual_example.cc CONTENT "@CMAKE_MATCH_1@" @ONLY)
add_executable(http_manual_example ${CMAKE_CURRENT_BINARY_DIR}/manual_example.cc)
gort_target(http_manual_example)
target_link_libraries(http_manual_example PRIVATE gort::http)
set_property(TEST e2e.clients APPEND PROPERTY
  ENVIRONMENT MANUAL_EXAMPLE=$<TARGET_FILE:http_manual_example>)
