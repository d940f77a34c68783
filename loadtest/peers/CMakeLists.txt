add_executable(floor-peer floor.cc)
gort_target(floor-peer)

# It compiles gort-echo's workloads for itself, so that it links none of gort's libraries.
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
set(workloads ${PROJECT_SOURCE_DIR}/handlers/src)
add_executable(threads-peer
  threads/connection.cc
  threads/hangups.cc
  threads/main.cc
  threads/routes.cc
  ${workloads}/calls_workload.cc
  ${workloads}/workloads.cc)
gort_target(threads-peer)
target_include_directories(threads-peer PRIVATE ${workloads})
target_link_libraries(threads-peer PRIVATE gort::llhttp OpenSSL::Crypto Threads::Threads)
