if(NOT GORT_BUILD_APPS OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

add_executable(fuzz_test connection_fuzzer.cc memory_conn.cc oracles.cc reference.cc)
gort_target(fuzz_test)
gort_test_code(fuzz_test)
target_include_directories(fuzz_test PRIVATE ${PROJECT_SOURCE_DIR}/tests
  ${PROJECT_SOURCE_DIR}/server/src ${PROJECT_SOURCE_DIR}/handlers/src)
target_link_libraries(fuzz_test PRIVATE gort_handlers gort::http_internal gort::runtime_internal)
target_compile_definitions(fuzz_test PRIVATE GORT_FUZZ_ROOT="${CMAKE_CURRENT_SOURCE_DIR}")
# It takes a Server's state without a listener, and its net::Conn comes before the library's.
target_compile_options(fuzz_test PRIVATE -O1 -fno-access-control)
target_link_options(fuzz_test PRIVATE -fsanitize=fuzzer LINKER:--allow-multiple-definition)

if(NOT GORT_SANITIZE MATCHES "address")
  set_target_properties(fuzz_test PROPERTIES EXCLUDE_FROM_ALL ON)  # only the lint reads it
  return()
endif()

# The other tests share these libraries, so that they are compiled once. ASan ignores the counters.
foreach(library gort_http gort_handlers)
  target_compile_options(${library} PRIVATE
    -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
endforeach()

# Given as files, since libFuzzer adds what it finds to a folder.
file(GLOB seeds CONFIGURE_DEPENDS seeds/*)
list(JOIN seeds "," seeds)
add_test(NAME fuzz.connection COMMAND fuzz_test -seed=1 -runs=2000 -max_len=2048 -timeout=60
  -print_funcs=0
  -dict=${CMAKE_CURRENT_SOURCE_DIR}/http.dict -seed_inputs=${seeds})
set_tests_properties(fuzz.connection PROPERTIES LABELS fuzz TIMEOUT 300)
