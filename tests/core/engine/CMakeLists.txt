set(folder ${PROJECT_BINARY_DIR}/test-plugins/engine)

scoria_test(engine scoria_test_support spdlog::spdlog)
target_compile_definitions(engine_test PRIVATE TEST_PLUGINS="${folder}")

scoria_add_plugin(embargo plugins/embargo.cpp)
set_target_properties(embargo PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
add_dependencies(engine_test scoria_plugins embargo)
