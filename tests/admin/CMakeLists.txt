if(NOT GORT_BUILD_APPS)
  return()
endif()
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

gort_test(admin_test LABEL admin SOURCES admin_test.cc live_test.cc requests_test.cc timeline_test.cc
  LIBRARIES gort::admin_internal nlohmann_json::nlohmann_json gort_http_harness gort::llhttp)
target_include_directories(admin_test PRIVATE ${PROJECT_SOURCE_DIR}/server/admin/src)

foreach(suite accounts experiment feed guard tools)
  add_test(NAME admin.${suite} COMMAND Python3::Interpreter -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
foreach(browser page firefox)
  add_test(NAME admin.${browser} COMMAND node --test ${CMAKE_CURRENT_SOURCE_DIR}/${browser}.test.mjs)
endforeach()

set(environment GORT_BIN=$<TARGET_FILE_DIR:gort-echo> PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e
    GORT_PEM=${PROJECT_BINARY_DIR}/tests/netpoll/localhost.pem)
set_tests_properties(admin.accounts admin.experiment admin.feed admin.guard admin.tools admin.page
  admin.firefox
  PROPERTIES ENVIRONMENT "${environment}" LABELS admin TIMEOUT 300 COST 50)
