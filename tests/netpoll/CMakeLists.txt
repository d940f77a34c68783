# A certificate for localhost and its key, in the file GORT_TEST_PEM.
find_program(GORT_OPENSSL openssl REQUIRED)
set(pem ${CMAKE_CURRENT_BINARY_DIR}/localhost.pem)
if(NOT EXISTS ${pem})
  execute_process(COMMAND_ERROR_IS_FATAL ANY ERROR_QUIET COMMAND
    ${GORT_OPENSSL} req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 3650
    -subj /CN=test -addext subjectAltName=DNS:localhost,IP:127.0.0.1 -keyout ${pem} -out ${pem})
endif()
add_library(gort_test_pem INTERFACE)
target_compile_definitions(gort_test_pem INTERFACE GORT_TEST_PEM="${pem}")

gort_test(netpoll_test LABEL netpoll
  SOURCES busy_test.cc conn_test.cc connect_test.cc foreign_test.cc fork_test.cc tls_test.cc
  LIBRARIES gort::tls gort::runtime_internal gort_test_pem)
target_include_directories(netpoll_test PRIVATE
  ${PROJECT_SOURCE_DIR}/runtime/src ${PROJECT_SOURCE_DIR}/netpoll/tls/src)
