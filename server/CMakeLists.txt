include(${PROJECT_SOURCE_DIR}/deploy/cmake/llhttp.cmake)
include(${PROJECT_SOURCE_DIR}/deploy/cmake/nghttp2.cmake)

add_library(gort_http STATIC
  src/account.cc
  src/argument.cc
  src/block_pool.cc
  src/breakdown.cc
  src/burst_clock.cc
  src/connection.cc
  src/date.cc
  src/default_memory.cc
  src/exchange.cc
  src/exchange_waits.cc
  src/h1/body_reader.cc
  src/h1/burst.cc
  src/h1/head_rules.cc
  src/h1/odd_heads.cc
  src/h1/output.cc
  src/h1/parse_body.cc
  src/h1/parse_head.cc
  src/h1/reply_writer.cc
  src/h1/request_parser.cc
  src/h2/body_reader.cc
  src/h2/callbacks.cc
  src/h2/connection.cc
  src/h2/head.cc
  src/h2/heap.cc
  src/h2/link.cc
  src/h2/reply_writer.cc
  src/h2/runner.cc
  src/h2/session.cc
  src/linger.cc
  src/memory_budget.cc
  src/message.cc
  src/multipart.cc
  src/observed.cc
  src/pattern.cc
  src/proxy_header.cc
  src/recorder.cc
  src/reply.cc
  src/request.cc
  src/response.cc
  src/roster.cc
  src/router.cc
  src/server.cc
  src/server_timing.cc
  src/signals.cc
  src/status.cc
  src/stream.cc
  src/sweeper.cc
  src/text.cc)
add_library(gort::http ALIAS gort_http)
gort_target(gort_http)
target_include_directories(gort_http
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE internal src)
target_link_libraries(gort_http
  PUBLIC gort::tls gort::netpoll gort::runtime
  PRIVATE gort::llhttp gort::nghttp2 $<BUILD_INTERFACE:gort::runtime_internal>)

# What gort's own handlers may use besides the public header.
add_library(gort_http_internal INTERFACE)
add_library(gort::http_internal ALIAS gort_http_internal)
target_include_directories(gort_http_internal INTERFACE internal)
target_link_libraries(gort_http_internal INTERFACE gort_http gort::runtime_internal)
