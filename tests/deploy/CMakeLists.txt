if(NOT GORT_BUILD_APPS OR NOT GORT_INSTALL OR GORT_SANITIZE)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

set(environment GORT_BIN=$<TARGET_FILE_DIR:gort-echo> CPACK=${CMAKE_CPACK_COMMAND}
                PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e)
foreach(suite cgroup container kubernetes packages rolling systemd)
  add_test(NAME deploy.${suite} COMMAND Python3::Interpreter -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(deploy.${suite} PROPERTIES ENVIRONMENT "${environment}" LABELS deploy
                       TIMEOUT 300 SKIP_REGULAR_EXPRESSION "Ran 0 tests")
endforeach()
