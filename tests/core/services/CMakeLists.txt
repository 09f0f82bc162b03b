set(folder ${PROJECT_BINARY_DIR}/test-plugins/services)

scoria_test(services scoria_test_support)
target_compile_definitions(services_test PRIVATE TEST_PLUGINS="${folder}")

scoria_add_plugin(scripted plugins/scripted.cpp)
target_compile_options(scripted PRIVATE -O0)
set_target_properties(scripted PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
add_dependencies(services_test scripted)
