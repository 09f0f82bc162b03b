add_executable(bare_binder bare_binder.cpp)
target_link_libraries(bare_binder PRIVATE scoria_kube nlohmann_json::nlohmann_json)
set_target_properties(bare_binder PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
