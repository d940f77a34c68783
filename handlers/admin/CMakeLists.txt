include(${PROJECT_SOURCE_DIR}/deploy/cmake/llhttp.cmake)
find_package(OpenSSL REQUIRED COMPONENTS SSL)

file(GLOB page_files CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/page_files.cc)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${page_files}" -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${page_files} VERBATIM)

add_library(gort_admin_page STATIC ${embedded})
gort_target(gort_admin_page)
target_include_directories(gort_admin_page PRIVATE .)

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
target_link_libraries(gort_handlers PRIVATE gort_admin_page gort::llhttp OpenSSL::SSL)
