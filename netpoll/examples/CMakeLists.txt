add_executable(example-tcp-echo tcp_echo.cc)
gort_target(example-tcp-echo)
gort_without_lto(example-tcp-echo)
target_link_libraries(example-tcp-echo PRIVATE gort::netpoll)
