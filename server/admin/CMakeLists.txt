find_package(OpenSSL REQUIRED COMPONENTS SSL)
find_package(nlohmann_json 3.11 REQUIRED)
include(${PROJECT_SOURCE_DIR}/deploy/cmake/embed.cmake)

add_library(gort_admin STATIC
  src/access_log.cc
  src/admin.cc
  src/guard.cc
  src/json_text.cc
  src/json_views.cc
  src/live/client.cc
  src/live/experiment.cc
  src/live/feed.cc
  src/live/latency_probe.cc
  src/live/load.cc
  src/live/routes.cc
  src/live/ticker.cc
  src/live/timeline.cc
  src/log_queue.cc
  src/metrics.cc
  src/page.cc
  src/requests.cc
  src/routes.cc
  src/summary.cc)
add_library(gort::admin ALIAS gort_admin)
gort_target(gort_admin)
target_include_directories(gort_admin
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE internal)
target_link_libraries(gort_admin
  PUBLIC gort::http
  PRIVATE gort::llhttp OpenSSL::SSL $<BUILD_INTERFACE:gort::http_internal>
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

file(GLOB page_files CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
gort_embed(gort_admin gort::admin pageFiles ${page_files})

# What gort-echo may use besides the public header.
add_library(gort_admin_internal INTERFACE)
add_library(gort::admin_internal ALIAS gort_admin_internal)
target_include_directories(gort_admin_internal INTERFACE internal)
target_link_libraries(gort_admin_internal INTERFACE gort_admin gort::http_internal)
