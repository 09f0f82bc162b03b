scoria_test(sim scoria_test_support)
