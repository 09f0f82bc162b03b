scoria_test(engine scoria_test_support spdlog::spdlog)
add_dependencies(engine_test scoria_plugins)
