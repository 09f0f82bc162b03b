scoria_host_library(sim
  PUBLIC scoria_admission scoria_config scoria_engine scoria_loader scoria_objects scoria_report
  PRIVATE scoria_kube spdlog::spdlog)

set(example_file ${PROJECT_SOURCE_DIR}/conf/examples/demo.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${example_file})
file(READ ${example_file} example_text)
configure_file(example_text.cpp.in example_text.cpp @ONLY)
target_sources(scoria_sim PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/example_text.cpp)
