find_package(OpenSSL REQUIRED)

add_library(gort_http_harness STATIC harness.cc)
gort_target(gort_http_harness)
gort_test_code(gort_http_harness)
target_include_directories(gort_http_harness PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(gort_http_harness PUBLIC gort::http GTest::gtest PRIVATE gort_test_pem OpenSSL::SSL)

gort_test(http_test LABEL http
  SOURCES block_pool_test.cc budget_test.cc burst_clock_test.cc connection_test.cc
          errors_test.cc h2_abuse_test.cc h2_stopping_test.cc h2_test.cc
          handler_api_test.cc proxy_test.cc
          random_requests_test.cc rate_test.cc recorder_test.cc
          reply_forms_test.cc request_parser_test.cc
          routing_test.cc stopping_test.cc streams_test.cc timing_test.cc
  LIBRARIES gort_http_harness gort::http_internal gort::runtime_internal gort::llhttp
            gort::nghttp2)
target_include_directories(http_test PRIVATE ${PROJECT_SOURCE_DIR}/server/src)

# The sanitizers bring their own operator new.
if(NOT GORT_SANITIZE)
  gort_test(http_allocation_test LABEL http SOURCES allocation_test.cc LIBRARIES gort_http_harness)
endif()
