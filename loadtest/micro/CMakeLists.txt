# Unlike the rest of loadtest, this links the runtime: it is what is being timed.
find_package(benchmark REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context fiber)

add_executable(micro-gort gort_main.cc gort_probes.cc)
gort_target(micro-gort)
target_link_libraries(micro-gort PRIVATE gort::runtime benchmark::benchmark)

add_executable(micro-fiber fiber_main.cc)
gort_target(micro-fiber)
target_link_libraries(micro-fiber PRIVATE Boost::fiber Boost::context benchmark::benchmark)
