# Unlike the CMake package, this names the compiled library, which spares compiling the parser.
pkg_check_modules(toml REQUIRED IMPORTED_TARGET GLOBAL tomlplusplus)

scoria_host_library(config PUBLIC scoria_model PRIVATE PkgConfig::toml)

set(default_file ${PROJECT_SOURCE_DIR}/conf/scoria.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${default_file})
file(READ ${default_file} default_text)
configure_file(default_text.cpp.in default_text.cpp @ONLY)
target_sources(scoria_config PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/default_text.cpp)
