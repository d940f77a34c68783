if(GORT_BUILD_APPS)
  gort_test(handlers_test LABEL handlers
    SOURCES files_test.cc routes_test.cc
    LIBRARIES gort_handlers gort::http_internal gort_http_harness)
  target_include_directories(handlers_test PRIVATE ${PROJECT_SOURCE_DIR}/handlers/src)
endif()
