find_package(OpenSSL REQUIRED COMPONENTS Crypto)

scoria_host_library(k8s
  PUBLIC scoria_base simdjson::simdjson
  PRIVATE CURL::libcurl OpenSSL::Crypto Threads::Threads fmt::fmt spdlog::spdlog)
target_compile_definitions(scoria_k8s PRIVATE SCORIA_USER_AGENT="scoria/${PROJECT_VERSION}")

scoria_add_folders()
