# For CMAKE_PROJECT_INCLUDE. GCC makes every access call a hook, and counter.cc takes TSan's place.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=thread;-U__SANITIZE_THREAD__;-Wno-tsan>"
                    "$<$<COMPILE_LANGUAGE:CXX>:--param=tsan-instrument-func-entry-exit=0>")
add_compile_options(-D__tsan_init=noTsanHere)  # or run() would refuse to start
set(GORT_COUNT_SHARING ON)
