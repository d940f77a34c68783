# Never built from here, but the lint needs a compile command.
set(service ${PROJECT_SOURCE_DIR}/server/examples/service/service.cc)
add_library(consumer_lint OBJECT EXCLUDE_FROM_ALL consumer/checked.cc consumer/locks.cc
            consumer/main.cc ${PROJECT_SOURCE_DIR}/runtime/src/os/symbols_dladdr.cc ${service})
gort_target(consumer_lint)
set_property(SOURCE consumer/locks.cc ${service} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(consumer_lint PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
target_link_libraries(consumer_lint PRIVATE gort::http $<TARGET_NAME_IF_EXISTS:gort::admin>)

# Sanitizers pass on to whatever links gort, so those builds say nothing about what leaks.
if(NOT GORT_INSTALL OR GORT_SANITIZE)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

set(environment GORT_BUILD=${PROJECT_BINARY_DIR} GORT_LLHTTP_DIR=${GORT_LLHTTP_DIR}
                CMAKE=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER})
foreach(way Installed Fetched)
  string(TOLOWER package.${way} name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest -v test_package.${way}Test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS package TIMEOUT 900
                       COST 100)
endforeach()

if(GORT_BUILD_APPS)
  add_test(NAME package.service COMMAND Python3::Interpreter -B -m unittest -v test_service.Service
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  list(APPEND environment GORT_BIN=$<TARGET_FILE_DIR:gort-echo>
                          PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e)
  set_tests_properties(package.service PROPERTIES ENVIRONMENT "${environment}" LABELS package
                       TIMEOUT 900 COST 100)
endif()
