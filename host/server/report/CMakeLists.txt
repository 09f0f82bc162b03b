find_package(OpenSSL REQUIRED)

scoria_host_library(report PUBLIC scoria_model PRIVATE OpenSSL::Crypto)

foreach(type html css)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS view/view.${type})
  file(READ view/view.${type} view_${type})
endforeach()
# The scripts become one, in which each may use what those before it define.
foreach(name cluster words place parts totals queues nodes jobs schedule usage page)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS view/${name}.js)
  file(READ view/${name}.js script)
  string(APPEND view_js "${script}\n")
endforeach()
configure_file(view_files.cpp.in view_files.cpp @ONLY)
target_sources(scoria_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/view_files.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/view_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
