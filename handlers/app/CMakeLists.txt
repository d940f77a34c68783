find_package(CLI11 2.1 REQUIRED)
find_package(spdlog REQUIRED)
find_path(GORT_SYSTEMD_INCLUDE systemd/sd-daemon.h REQUIRED)
find_library(GORT_SYSTEMD_LIBRARY systemd REQUIRED)

# All but main(), so that tests can link it.
add_library(gort_app STATIC app.cc descriptors.cc flags.cc listeners.cc log.cc
  memory_use.cc schedtrace.cc)
gort_target(gort_app)
target_include_directories(gort_app PUBLIC .)
target_include_directories(gort_app SYSTEM PRIVATE ${GORT_SYSTEMD_INCLUDE})
# It runs once, and CLI11 is slow to optimise. At -O0, though, the linker would keep its copies of
# inline functions for the whole program, and they could be inlined nowhere.
set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(gort_app
  PUBLIC gort_handlers gort::admin
  PRIVATE gort::admin_internal CLI11::CLI11 spdlog::spdlog ${GORT_SYSTEMD_LIBRARY})

add_executable(gort-echo main.cc)
gort_target(gort-echo)
target_link_libraries(gort-echo PRIVATE gort_app)
