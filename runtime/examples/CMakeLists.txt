foreach(example fair_loops mixed_loops take_turns tour why_signals)
  string(REPLACE _ - target example-${example})
  add_executable(${target} ${example}.cc)
  gort_target(${target})
  gort_without_lto(${target})
  target_link_libraries(${target} PRIVATE gort::runtime)
endforeach()
# The tour names a result only to show its type.
target_compile_options(example-tour PRIVATE -Wno-unused-variable -Wno-unused-but-set-variable)
