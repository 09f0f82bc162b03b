find_package(OpenSSL REQUIRED)

scoria_host_library(admission
  PUBLIC scoria_model
  PRIVATE scoria_kube scoria_objects OpenSSL::SSL PkgConfig::httplib Threads::Threads
          nlohmann_json::nlohmann_json spdlog::spdlog)
