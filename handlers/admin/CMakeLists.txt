include(${PROJECT_SOURCE_DIR}/deploy/cmake/llhttp.cmake)
find_package(OpenSSL REQUIRED COMPONENTS SSL)

target_sources(gort_handlers PRIVATE
  admin_routes.cc
  guard.cc
  json_text.cc
  json_views.cc
  metrics.cc
  page.cc
  probes.cc
  live/client.cc
  live/experiment.cc
  live/feed.cc
  live/latency_probe.cc
  live/load.cc
  live/routes.cc
  live/ticker.cc
  live/timeline.cc)
target_link_libraries(gort_handlers PRIVATE gort::llhttp OpenSSL::SSL)
