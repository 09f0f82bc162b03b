set(folder ${PROJECT_BINARY_DIR}/test-plugins/loader)

scoria_test(loader scoria_webhook scoria_loader scoria_objects spdlog::spdlog)
target_compile_definitions(loader_test PRIVATE TEST_PLUGINS="${folder}")
add_dependencies(loader_test gang)

# Has loader_NAME built for the test, as NAME.so.
function(use_in_test name)
  set_target_properties(loader_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder})
  add_dependencies(loader_test loader_${name})
endfunction()

# test_plugin(NAME SOURCE [definitions...])
function(test_plugin name source)
  scoria_add_plugin(loader_${name} plugins/${source})
  target_compile_definitions(loader_${name} PRIVATE PLUGIN_ID="test.${name}" ${ARGN})
  use_in_test(${name})
endfunction()

test_plugin(plain plain.c)
test_plugin(next_major plain.c BUILT_FOR_MAJOR=2)
test_plugin(declining plain.c SERVED_MAJOR=2)
test_plugin(cards cards.c)
test_plugin(other_cards cards.c)
test_plugin(policy policy.cpp)
test_plugin(wild wild.cpp)

# scoria_add_plugin() would refuse to link these two.
add_library(loader_foreign MODULE plugins/foreign.c)
add_library(loader_undefined MODULE plugins/undefined.c)
use_in_test(foreign)
use_in_test(undefined)
