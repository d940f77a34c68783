# Relacy switches stacks behind a sanitizer's back, and a model has no real thread to check.
if(GORT_SANITIZE)
  return()
endif()

set(models alarm hand_over poll_desc poll_slot poller_wait run_queue signal wake_up)
list(TRANSFORM models APPEND .cc OUTPUT_VARIABLE sources)

add_executable(model_test main.cc relacy.cc weakening.cc ${sources})
gort_target(model_test)
gort_without_lto(model_test)
# It runs templates from the private headers, and links nothing of the runtime.
set(runtime ${PROJECT_SOURCE_DIR}/runtime)
target_include_directories(model_test PRIVATE
  ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/netpoll/src ${runtime}/src
  $<TARGET_PROPERTY:gort_runtime_internal,INTERFACE_INCLUDE_DIRECTORIES>)
# The least time for building and running together. A fortified longjmp refuses Relacy's switches.
target_compile_options(model_test PRIVATE -O1 -g0 -U_FORTIFY_SOURCE)
# Relacy's macros must reach no file but relacy.cc.
set_target_properties(model_test PROPERTIES UNITY_BUILD OFF)

foreach(model IN LISTS models)
  add_test(NAME Model.${model} COMMAND model_test ${model})
  set_tests_properties(Model.${model} PROPERTIES LABELS model TIMEOUT 120)
endforeach()
