scoria_host_library(base
  PUBLIC Scoria::sdk fmt::fmt
  PRIVATE simdjson::simdjson PkgConfig::yaml nlohmann_json::nlohmann_json)
