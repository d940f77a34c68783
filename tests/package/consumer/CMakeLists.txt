# A user's project. It gets gort from GORT_URL if that is set, and otherwise from an installation.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

if(GORT_URL)
  include(FetchContent)
  FetchContent_Declare(gort GIT_REPOSITORY ${GORT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(gort)
else()
  set(Boost_USE_STATIC_LIBS ON)  # for locks_static
  find_package(gort 0.1 REQUIRED)
endif()

add_executable(consumer main.cc checked.cc)
target_link_libraries(consumer PRIVATE gort::runtime gort::netpoll gort::tls gort::http)
gort_prologue_checks(SOURCES checked.cc)

add_library(locks_object OBJECT EXCLUDE_FROM_ALL locks.cc)
target_link_libraries(locks_object PUBLIC gort::runtime)
foreach(name locks locks_static locks_sanitized)
  add_executable(${name} EXCLUDE_FROM_ALL)
  target_link_libraries(${name} PRIVATE locks_object)
endforeach()
target_link_options(locks_static PRIVATE -static)
target_link_options(locks_sanitized PRIVATE -fsanitize=address)
