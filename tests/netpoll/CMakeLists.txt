gort_test(netpoll_test LABEL netpoll
  SOURCES busy_test.cc conn_test.cc connect_test.cc
  LIBRARIES gort::netpoll gort::runtime_internal)
