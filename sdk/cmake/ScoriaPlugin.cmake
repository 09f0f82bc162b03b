# scoria_add_plugin(TARGET sources...)
# Builds TARGET.so, which exports the entry point alone and has no undefined symbol.
function(scoria_add_plugin target)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE Scoria::sdk)
  if(NOT "${PROJECT_VERSION}" STREQUAL "")
    target_compile_definitions(${target} PRIVATE SCORIA_PLUGIN_VERSION="${PROJECT_VERSION}")
  endif()
  # Unique symbols would share statics between plugins, and pin the file in memory.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
  # Hidden visibility alone still exports templates of the standard library.
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  target_link_options(${target} PRIVATE LINKER:-z,defs LINKER:--version-script=${exports})
  set_target_properties(${target} PROPERTIES PREFIX "" LINK_DEPENDS ${exports} C_VISIBILITY_PRESET hidden
                                             CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()
