scoria_host_library(simulate
  PUBLIC scoria_webhook scoria_config scoria_engine scoria_loader scoria_objects scoria_report
  PRIVATE scoria_k8s spdlog::spdlog)

set(example_file ${PROJECT_SOURCE_DIR}/conf/examples/demo.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${example_file})
file(READ ${example_file} example_text)
configure_file(example_text.cpp.in example_text.cpp @ONLY)
target_sources(scoria_simulate PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/example_text.cpp)
