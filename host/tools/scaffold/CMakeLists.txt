scoria_host_library(scaffold PRIVATE scoria_config)

set(sdk ${PROJECT_SOURCE_DIR}/sdk)
file(GLOB_RECURSE files CONFIGURE_DEPENDS ${sdk}/cmake/* ${sdk}/include/* ${sdk}/templates/*)
list(APPEND files ${sdk}/CMakeLists.txt)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/sdk_files.cpp)
add_custom_command(OUTPUT ${embedded}
                   COMMAND ${CMAKE_COMMAND} -DROOT=${sdk} "-DFILES=${files}" -DOUTPUT=${embedded}
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
                   DEPENDS ${files} Embed.cmake VERBATIM)
target_sources(scoria_scaffold PRIVATE ${embedded})
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
