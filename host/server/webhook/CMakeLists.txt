find_package(OpenSSL REQUIRED)

scoria_host_library(webhook
  PUBLIC scoria_hooks
  PRIVATE scoria_k8s scoria_objects OpenSSL::SSL PkgConfig::httplib Threads::Threads
          nlohmann_json::nlohmann_json spdlog::spdlog)
