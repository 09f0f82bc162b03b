scoria_host_library(cli
  PRIVATE scoria_webhook
          scoria_config
          scoria_k8s
          scoria_server
          scoria_loader
          scoria_compat
          scoria_replay
          scoria_scenario
          scoria_scaffold
          scoria_simulate
          scoria_verify
          Boost::program_options spdlog::spdlog)

add_executable(scoria main.cpp)
target_link_libraries(scoria PRIVATE scoria_cli)
if(NOT SCORIA_SANITIZE STREQUAL "thread") # That build names the few plugins that it needs.
  add_dependencies(scoria scoria_plugins)
endif()
install(TARGETS scoria DESTINATION bin)

set_source_files_properties(program.cpp PROPERTIES COMPILE_DEFINITIONS SCORIA_VERSION="${PROJECT_VERSION}")

scoria_add_folders()
