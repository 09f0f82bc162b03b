scoria_test(leader scoria_server scoria_test_support spdlog::spdlog)
