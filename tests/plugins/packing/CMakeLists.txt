set(folder ${PROJECT_BINARY_DIR}/test-plugins/packing)

scoria_test(packing scoria_replay scoria_test_support)
target_compile_definitions(packing_test PRIVATE TEST_PLUGINS="${folder}")

foreach(name bestfit witness)
  scoria_add_plugin(${name} plugins/${name}.cpp)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
  add_dependencies(packing_test ${name})
endforeach()
configure_file(configs/bestfit.toml ${folder}/bestfit.toml COPYONLY)
