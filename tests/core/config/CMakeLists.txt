scoria_test(config scoria_config)
