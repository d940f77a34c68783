find_package(OpenSSL 3.0 REQUIRED)

add_library(gort_tls STATIC
  src/context.cc src/details.cc src/error.cc src/handshake_slot.cc src/session.cc src/stream.cc)
add_library(gort::tls ALIAS gort_tls)
gort_target(gort_tls)
target_include_directories(gort_tls PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(gort_tls
  PUBLIC gort::netpoll PRIVATE OpenSSL::SSL $<BUILD_INTERFACE:gort::runtime_internal>)
