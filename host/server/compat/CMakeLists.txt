scoria_host_library(compat PUBLIC scoria_config scoria_objects PRIVATE scoria_loader)

set(knowledge_file ${PROJECT_SOURCE_DIR}/conf/import.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${knowledge_file})
file(READ ${knowledge_file} knowledge_text)
configure_file(knowledge.cpp.in knowledge.cpp @ONLY)
target_sources(scoria_compat PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/knowledge.cpp)
