set(folder ${PROJECT_BINARY_DIR}/test-plugins/limits)

scoria_test(limits scoria_test_support)
target_compile_definitions(limits_test PRIVATE TEST_PLUGINS="${folder}")

scoria_add_plugin(nested plugins/nested.cpp)
set_target_properties(nested PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
add_dependencies(limits_test nested)
