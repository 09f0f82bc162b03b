scoria_test(replay scoria_replay scoria_test_support)

# The paper's BestFit plugin is built in tests/plugins/packing, and embargo in tests/core/engine.
target_compile_definitions(replay_test PRIVATE TEST_PLUGINS="${PROJECT_BINARY_DIR}/test-plugins")
add_dependencies(replay_test bestfit embargo)
