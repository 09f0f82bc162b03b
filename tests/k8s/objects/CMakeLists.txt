scoria_test(objects scoria_objects simdjson::simdjson)
