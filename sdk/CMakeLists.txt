# The SDK, which also stands alone. Its version is that of the ABI, whatever the host's is.
cmake_minimum_required(VERSION 3.21...3.25)

set(module_header ${CMAKE_CURRENT_SOURCE_DIR}/include/scoria/abi/module.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${module_header})
foreach(part MAJOR MINOR)
  file(STRINGS ${module_header} line REGEX "^#define SCORIA_ABI_${part} ")
  string(REGEX MATCH "[0-9]+" abi_${part} "${line}")
endforeach()
project(ScoriaSDK VERSION ${abi_MAJOR}.${abi_MINOR}.0 LANGUAGES NONE)

add_library(scoria_sdk INTERFACE)
add_library(Scoria::sdk ALIAS scoria_sdk)
set_target_properties(scoria_sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(scoria_sdk INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# A project may have enabled only one of the two languages.
target_compile_features(scoria_sdk INTERFACE $<$<BOOL:$<C_COMPILER_ID>>:c_std_11>
                                             $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)

include(cmake/ScoriaPlugin.cmake)

option(SCORIA_INSTALL_SDK "Install the SDK, as the component sdk" ${PROJECT_IS_TOP_LEVEL})
if(SCORIA_INSTALL_SDK)
  include(cmake/Install.cmake)
endif()
