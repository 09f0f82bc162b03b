add_library(scoria_sdk INTERFACE)
add_library(Scoria::sdk ALIAS scoria_sdk)
target_include_directories(scoria_sdk INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

include(cmake/ScoriaPlugin.cmake)
