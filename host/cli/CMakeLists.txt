scoria_host_library(cli
  PRIVATE scoria_webhook
          scoria_config
          scoria_k8s
          scoria_server
          scoria_polling
          scoria_loader
          scoria_compat
          scoria_inquiry
          scoria_replay
          scoria_scenario
          scoria_scaffold
          scoria_simulate
          scoria_usage
          scoria_verify
          Boost::program_options spdlog::spdlog)

add_executable(scoria main.cpp)
target_link_libraries(scoria PRIVATE scoria_cli)
if(NOT SCORIA_SANITIZE STREQUAL "thread") # That build names the few plugins that it needs.
  add_dependencies(scoria scoria_plugins)
endif()
install(TARGETS scoria DESTINATION bin)

# kubectl runs a program of this name for `kubectl scoria`.
add_custom_command(TARGET scoria POST_BUILD VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E create_symlink scoria $<TARGET_FILE_DIR:scoria>/kubectl-scoria)
install(PROGRAMS $<TARGET_FILE_DIR:scoria>/kubectl-scoria DESTINATION bin)

set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS SCORIA_VERSION="${PROJECT_VERSION}")

scoria_add_folders()
