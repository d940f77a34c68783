add_executable(example-hello hello.cc)
gort_target(example-hello)
gort_without_lto(example-hello)
target_link_libraries(example-hello PRIVATE gort::http)
