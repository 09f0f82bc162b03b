scoria_host_library(verify PRIVATE scoria_scenario scoria_simulate spdlog::spdlog ${CMAKE_DL_LIBS})

# The image takes its libraries from the system that builds it. Debian 12 stands in for an unlisted system.
cmake_host_system_information(RESULT system QUERY DISTRIB_ID DISTRIB_VERSION_ID)
list(JOIN system "-" system)
if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/image-${system}.txt)
  set(system debian-12)
endif()
configure_file(image-${system}.txt image.txt COPYONLY)
file(READ image-${system}.txt image_text)
configure_file(image_text.cpp.in image_text.cpp @ONLY)
target_sources(scoria_verify PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/image_text.cpp)
