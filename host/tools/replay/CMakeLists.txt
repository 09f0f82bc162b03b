scoria_host_library(replay
  PUBLIC scoria_config scoria_engine scoria_loader scoria_objects
  PRIVATE scoria_report Boost::headers fmt::fmt spdlog::spdlog)
