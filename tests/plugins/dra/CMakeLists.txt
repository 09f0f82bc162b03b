scoria_test(dra scoria_test_support)
