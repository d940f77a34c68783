add_library(gort_sharing_counter OBJECT EXCLUDE_FROM_ALL counter.cc)
gort_target(gort_sharing_counter)
target_compile_options(gort_sharing_counter PRIVATE -fno-sanitize=thread -U__tsan_init)
target_include_directories(gort_sharing_counter PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src
  $<TARGET_PROPERTY:gort_runtime,INCLUDE_DIRECTORIES>)
if(GORT_COUNT_SHARING)
  target_link_libraries(gort-echo PRIVATE gort_sharing_counter)
endif()
