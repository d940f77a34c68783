find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
# Not every distribution ships its CMake package.
find_path(WSLAY_INCLUDE_DIR wslay/wslay.h REQUIRED)
find_library(WSLAY_LIBRARY wslay REQUIRED)

add_library(gort_handlers STATIC
  src/admission.cc
  src/block.cc
  src/calls_workload.cc
  src/chance.cc
  src/content_type.cc
  src/cpu.cc
  src/disk.cc
  src/disk_budget.cc
  src/echo.cc
  src/encoding.cc
  src/file_root.cc
  src/file_version.cc
  src/files.cc
  src/form.cc
  src/httpbin/content.cc
  src/httpbin/content_writer.cc
  src/httpbin/description.cc
  src/httpbin/httpbin.cc
  src/httpbin/inspection.cc
  src/httpbin/replies.cc
  src/httpbin/streams.cc
  src/json.cc
  src/params.cc
  src/reply.cc
  src/routes.cc
  src/selection.cc
  src/shape.cc
  src/shared_reads.cc
  src/upload.cc
  src/websocket.cc
  src/websocket_echo.cc
  src/workloads.cc)
gort_target(gort_handlers)
gort_prologue_checks(SOURCES src/calls_workload.cc)
target_include_directories(gort_handlers PUBLIC include)
target_include_directories(gort_handlers SYSTEM PRIVATE ${WSLAY_INCLUDE_DIR})
target_link_libraries(gort_handlers
  PUBLIC gort::http
  PRIVATE gort::http_internal OpenSSL::Crypto nlohmann_json::nlohmann_json Boost::headers
          ${WSLAY_LIBRARY})

add_subdirectory(admin)
