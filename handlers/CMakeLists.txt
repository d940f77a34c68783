find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
# Not every distribution ships its CMake package.
find_path(WSLAY_INCLUDE_DIR wslay/wslay.h REQUIRED)
find_library(WSLAY_LIBRARY wslay REQUIRED)
find_package(ZLIB REQUIRED)
find_path(BROTLI_INCLUDE_DIR brotli/encode.h REQUIRED)
find_library(BROTLI_LIBRARY brotlienc REQUIRED)
set(CMAKE_FIND_PACKAGE_PREFER_CONFIG ON)  # from version 22 on, only its own file knows what it links
find_package(Protobuf REQUIRED)
find_program(GORT_PROTOC protoc REQUIRED)

add_library(gort_embedded STATIC)
gort_target(gort_embedded)
target_link_libraries(gort_embedded PRIVATE gort::http_internal)
include(${PROJECT_SOURCE_DIR}/deploy/cmake/embed.cmake)
file(GLOB sample_files CONFIGURE_DEPENDS src/httpbin/samples/*)
gort_embed(gort_embedded gort::handlers sampleFiles ${sample_files})
file(GLOB protos CONFIGURE_DEPENDS src/grpc/*.proto)
set(descriptors ${CMAKE_CURRENT_BINARY_DIR}/descriptors.pb)
add_custom_command(OUTPUT ${descriptors} DEPENDS ${protos} VERBATIM
  COMMAND ${GORT_PROTOC} -I${CMAKE_CURRENT_SOURCE_DIR}/src/grpc --include_source_info
          --descriptor_set_out=${descriptors} ${protos})
gort_embed(gort_embedded gort::handlers protoFiles ${descriptors})

add_library(gort_handlers STATIC
  src/admission.cc
  src/block.cc
  src/calls_workload.cc
  src/chance.cc
  src/content_type.cc
  src/cors.cc
  src/cpu.cc
  src/disk.cc
  src/disk_budget.cc
  src/echo.cc
  src/encoding.cc
  src/file_root.cc
  src/file_version.cc
  src/files.cc
  src/form.cc
  src/grpc/call.cc
  src/grpc/echo.cc
  src/grpc/grpc.cc
  src/grpc/health.cc
  src/grpc/reflection.cc
  src/grpc/schema.cc
  src/httpbin/auth.cc
  src/httpbin/caching.cc
  src/httpbin/compression.cc
  src/httpbin/content.cc
  src/httpbin/content_writer.cc
  src/httpbin/cookies.cc
  src/httpbin/description.cc
  src/httpbin/httpbin.cc
  src/httpbin/inspection.cc
  src/httpbin/redirects.cc
  src/httpbin/replies.cc
  src/httpbin/samples.cc
  src/httpbin/streams.cc
  src/httpbin/whereabouts.cc
  src/json.cc
  src/location.cc
  src/params.cc
  src/reply.cc
  src/routes.cc
  src/selection.cc
  src/shape.cc
  src/shared_reads.cc
  src/websocket.cc
  src/websocket_echo.cc
  src/workloads.cc)
gort_target(gort_handlers)
gort_prologue_checks(SOURCES src/calls_workload.cc)
target_compile_definitions(gort_handlers PUBLIC GORT_VERSION="${PROJECT_VERSION}")
target_include_directories(gort_handlers PUBLIC include)
target_include_directories(gort_handlers SYSTEM PRIVATE ${WSLAY_INCLUDE_DIR} ${BROTLI_INCLUDE_DIR})
target_link_libraries(gort_handlers
  PUBLIC gort::http
  PRIVATE gort::http_internal gort_embedded OpenSSL::Crypto nlohmann_json::nlohmann_json
          Boost::headers protobuf::libprotobuf ZLIB::ZLIB ${BROTLI_LIBRARY} ${WSLAY_LIBRARY})
