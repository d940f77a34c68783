if(NOT GORT_BUILD_APPS)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

file(GLOB suites RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS test_*.py)
list(TRANSFORM suites REPLACE "^test_(.*)\\.py$" "\\1")
foreach(suite ${suites})
  set(python Python3::Interpreter)
  if(suite STREQUAL "grpc")
    set(python /usr/bin/python3)  # the first on the PATH may not see the distribution's modules
  endif()
  add_test(NAME e2e.${suite} COMMAND ${python} -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(e2e.${suite} PROPERTIES
    ENVIRONMENT GORT_BIN=$<TARGET_FILE_DIR:gort-echo> LABELS e2e TIMEOUT 300 COST 50)
endforeach()
