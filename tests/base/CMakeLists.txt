scoria_test(base scoria_base simdjson::simdjson)
