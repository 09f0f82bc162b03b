scoria_host_library(verify PRIVATE scoria_scenario scoria_simulate spdlog::spdlog ${CMAKE_DL_LIBS})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS image.txt)
file(READ image.txt image_text)
configure_file(image_text.cpp.in image_text.cpp @ONLY)
target_sources(scoria_verify PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/image_text.cpp)
