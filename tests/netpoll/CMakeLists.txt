gort_test(netpoll_test LABEL netpoll
  SOURCES conn_test.cc connect_test.cc
  LIBRARIES gort::netpoll gort::runtime_internal)
