find_package(OpenSSL REQUIRED)

scoria_host_library(simulate
  PUBLIC scoria_webhook scoria_config scoria_engine scoria_loader scoria_objects scoria_report
  PRIVATE scoria_k8s scoria_polling OpenSSL::Crypto spdlog::spdlog)

# Builds a file into the library, through the template NAME.cpp.in.
function(embed_text name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} ${name})
  configure_file(${name}.cpp.in ${name}.cpp @ONLY)
  target_sources(scoria_simulate PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endfunction()

embed_text(example_text ${PROJECT_SOURCE_DIR}/conf/examples/demo.yaml)
embed_text(pod_patches_text ${CMAKE_CURRENT_SOURCE_DIR}/pod_patches.yaml)
