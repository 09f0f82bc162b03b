find_package(OpenSSL REQUIRED)

scoria_host_library(report PUBLIC scoria_model PRIVATE OpenSSL::Crypto)

foreach(type html css js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS view/view.${type})
  file(READ view/view.${type} view_${type})
endforeach()
configure_file(view_files.cpp.in view_files.cpp @ONLY)
target_sources(scoria_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/view_files.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/view_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
