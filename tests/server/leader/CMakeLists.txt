scoria_test(leader scoria_server scoria_test_support PkgConfig::httplib spdlog::spdlog)
