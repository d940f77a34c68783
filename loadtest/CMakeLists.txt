# Nothing here links gort's libraries, so a scheduler fault cannot hide from its own measurement.
include(${PROJECT_SOURCE_DIR}/deploy/cmake/llhttp.cmake)
include(${PROJECT_SOURCE_DIR}/deploy/cmake/nghttp2.cmake)
find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(CURL 7.88 REQUIRED)  # only to read URLs as curl does
find_package(OpenSSL 3.0 REQUIRED)

add_library(gort_load STATIC
  src/channel.cc
  src/connection.cc
  src/dial.cc
  src/event_loop.cc
  src/generator.cc
  src/histogram.cc
  src/http1_connection.cc
  src/http2_connection.cc
  src/json_report.cc
  src/mix.cc
  src/options.cc
  src/pool.cc
  src/probe.cc
  src/reply_parser.cc
  src/report.cc
  src/request.cc
  src/results.cc
  src/schedule.cc
  src/search.cc
  src/sweep.cc
  src/text_report.cc
  src/thresholds.cc
  src/tls.cc
  src/url.cc
  src/verdict.cc)
gort_target(gort_load)
gort_without_lto(gort_load)
# It runs once, and CLI11 is slow to optimise.
set_source_files_properties(src/options.cc PROPERTIES COMPILE_OPTIONS -O0)
target_include_directories(gort_load PUBLIC src)
target_compile_definitions(gort_load PRIVATE GORT_VERSION="${PROJECT_VERSION}")
target_link_libraries(gort_load
  PUBLIC gort::llhttp OpenSSL::SSL
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json CURL::libcurl gort::nghttp2)

add_executable(gort-load src/main.cc)
gort_target(gort-load)
gort_without_lto(gort-load)
target_link_libraries(gort-load PRIVATE gort_load)

add_subdirectory(peers)
