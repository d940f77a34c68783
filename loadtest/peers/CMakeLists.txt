add_executable(floor-peer floor.cc)
gort_target(floor-peer)
