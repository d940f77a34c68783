if(GORT_BUILD_APPS)
  gort_test(handlers_test LABEL handlers
    SOURCES disk_budget_test.cc download_test.cc files_test.cc growth_test.cc httpbin_test.cc
            routes_test.cc websocket_test.cc
    LIBRARIES gort_handlers gort::http_internal gort::runtime_internal gort_http_harness)
  target_include_directories(handlers_test PRIVATE ${PROJECT_SOURCE_DIR}/handlers/src)
endif()

# Set by tests/run.sh for its sanitizer builds.
foreach(library IN LISTS GORT_TEST_UNOPTIMISED)
  target_compile_options(${library} PRIVATE -O0)
endforeach()
