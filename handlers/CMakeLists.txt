find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(nlohmann_json 3.11 REQUIRED)

add_library(gort_handlers STATIC
  src/block.cc
  src/calls_workload.cc
  src/content_type.cc
  src/cpu.cc
  src/disk.cc
  src/echo.cc
  src/file_root.cc
  src/file_version.cc
  src/files.cc
  src/json.cc
  src/params.cc
  src/routes.cc
  src/selection.cc
  src/shared_reads.cc
  src/workloads.cc)
gort_target(gort_handlers)
gort_prologue_checks(SOURCES src/calls_workload.cc)
target_include_directories(gort_handlers PUBLIC include)
target_link_libraries(gort_handlers
  PUBLIC gort::http
  PRIVATE gort::http_internal OpenSSL::Crypto nlohmann_json::nlohmann_json)

add_subdirectory(admin)
