find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_test(NAME layers.check COMMAND Python3::Interpreter -B -m unittest -v test_check
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(layers.check PROPERTIES LABELS layers TIMEOUT 120)
