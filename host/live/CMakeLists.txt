scoria_host_library(live
  PUBLIC scoria_config scoria_engine scoria_kube scoria_report
  PRIVATE scoria_loader scoria_objects PkgConfig::httplib PkgConfig::prometheus Threads::Threads spdlog::spdlog)
