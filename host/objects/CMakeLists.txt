scoria_host_library(objects
  PUBLIC scoria_model
  PRIVATE simdjson::simdjson PkgConfig::yaml nlohmann_json::nlohmann_json)
