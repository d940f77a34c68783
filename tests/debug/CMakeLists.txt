# The script needs debug information, and the sanitizers change how goroutines are preempted.
if(GORT_SANITIZE OR NOT CMAKE_BUILD_TYPE MATCHES "Deb")
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_executable(debuggee debuggee.cc)
gort_target(debuggee)
target_link_libraries(debuggee PRIVATE gort::runtime)
# The script reads the runtime's types, which -g1 would leave out.
target_compile_options(gort_runtime PRIVATE -g2)
target_compile_options(debuggee PRIVATE -g2)
target_link_options(debuggee PRIVATE -g2)

add_test(NAME debug.gdb COMMAND Python3::Interpreter -B -m unittest -v test_gdb
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(debug.gdb PROPERTIES
  ENVIRONMENT GORT_DEBUGGEE=$<TARGET_FILE:debuggee> LABELS debug TIMEOUT 300)
