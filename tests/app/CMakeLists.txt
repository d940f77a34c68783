if(GORT_BUILD_APPS)
  gort_test(app_test LABEL app SOURCES flags_test.cc log_test.cc LIBRARIES gort_app gort::admin_internal)
  target_include_directories(app_test PRIVATE ${PROJECT_SOURCE_DIR}/server/admin/src)
endif()
