scoria_test(containment scoria_loader)

# These stand for a vendor's binaries, so they are built on the headers of ABI 1.0.
foreach(name brittle_backend brittle_policy)
  add_library(${name} MODULE plugins/${name}.cpp)
  target_include_directories(${name} SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/tests/compat/1.0/include)
  target_compile_options(${name} PRIVATE -O0 -fvisibility=hidden)
  set_target_properties(${name} PROPERTIES PREFIX ""
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins/containment)
  add_dependencies(containment_test ${name})
endforeach()
