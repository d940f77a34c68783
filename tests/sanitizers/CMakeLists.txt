if(GORT_SANITIZE)
  gort_test(sanitizer_test LABEL sanitizer
    SOURCES planted_test.cc LIBRARIES gort::runtime_internal)
else()
  # Nothing to run, but the lint needs a compile command.
  add_library(sanitizer_test OBJECT EXCLUDE_FROM_ALL planted_test.cc)
  gort_target(sanitizer_test)
  target_include_directories(sanitizer_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(sanitizer_test PRIVATE gort::runtime_internal GTest::gtest)
endif()
target_compile_definitions(sanitizer_test PRIVATE GORT_SANITIZE="${GORT_SANITIZE}")
