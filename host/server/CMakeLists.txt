scoria_host_library(server
  PUBLIC scoria_config scoria_engine scoria_k8s scoria_report
  PRIVATE scoria_loader scoria_objects scoria_polling PkgConfig::httplib PkgConfig::prometheus Threads::Threads
          spdlog::spdlog)

scoria_add_folders()
