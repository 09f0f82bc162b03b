scoria_host_library(compat PUBLIC scoria_config scoria_objects PRIVATE scoria_loader)

set(import_rules_file ${PROJECT_SOURCE_DIR}/conf/import.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${import_rules_file})
file(READ ${import_rules_file} import_rules_text)
configure_file(import_rules.cpp.in import_rules.cpp @ONLY)
target_sources(scoria_compat PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/import_rules.cpp)
