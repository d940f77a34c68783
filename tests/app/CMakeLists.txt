if(GORT_BUILD_APPS)
  gort_test(app_test LABEL app SOURCES flags_test.cc log_test.cc LIBRARIES gort_app)
endif()
