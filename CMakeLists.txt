cmake_minimum_required(VERSION 3.25)
project(gort VERSION 0.1.0 DESCRIPTION "Go's G/M/P scheduler for C++20" LANGUAGES CXX ASM)

option(GORT_BUILD_APPS "Build gort-echo, gort-load and the examples" ${PROJECT_IS_TOP_LEVEL})
option(GORT_BUILD_TESTS "Build the tests" OFF)
option(GORT_BUILD_MICRO "Build the microbenchmarks" ${GORT_BUILD_TESTS})
option(GORT_WERROR "Treat warnings as errors" OFF)
option(GORT_LTO "Use link-time optimisation in optimised builds" ${PROJECT_IS_TOP_LEVEL})
set(GORT_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=: address,undefined or thread")

include(deploy/cmake/build_settings.cmake)

add_subdirectory(runtime)
add_subdirectory(netpoll)
add_subdirectory(server)

if(GORT_BUILD_APPS)
  add_subdirectory(runtime/examples)
  add_subdirectory(netpoll/examples)
  add_subdirectory(server/examples)
  add_subdirectory(handlers)
  add_subdirectory(server/app)
  add_subdirectory(loadtest)
endif()

if(GORT_BUILD_MICRO)
  add_subdirectory(loadtest/micro)
endif()

if(GORT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
