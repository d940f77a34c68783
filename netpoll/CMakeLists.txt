add_library(gort_netpoll STATIC
  src/address.cc src/conn.cc src/connect.cc src/epoll_poller.cc src/poll.cc src/poll_desc.cc
  src/poll_wait.cc src/resolve.cc)
add_library(gort::netpoll ALIAS gort_netpoll)
gort_target(gort_netpoll)
target_include_directories(gort_netpoll
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(gort_netpoll
  PUBLIC gort::runtime PRIVATE $<BUILD_INTERFACE:gort::runtime_internal>)

if(GORT_BUILD_HTTP)
  add_subdirectory(tls)
endif()
