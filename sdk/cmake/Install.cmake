# The component `sdk`. No file names the prefix, so an installation can be moved.

include(CMakePackageConfigHelpers)
set(package_folder share/cmake/ScoriaSDK)
write_basic_package_version_file(ScoriaSDKConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
configure_file(cmake/scoria-sdk.pc.in scoria-sdk.pc @ONLY)

install(DIRECTORY include/scoria DESTINATION include COMPONENT sdk)
install(TARGETS scoria_sdk EXPORT ScoriaSDKTargets COMPONENT sdk INCLUDES DESTINATION include)
install(EXPORT ScoriaSDKTargets NAMESPACE Scoria:: DESTINATION ${package_folder} COMPONENT sdk)
install(FILES cmake/ScoriaSDKConfig.cmake cmake/ScoriaPlugin.cmake cmake/exports.map
              ${PROJECT_BINARY_DIR}/ScoriaSDKConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT sdk)
install(FILES ${PROJECT_BINARY_DIR}/scoria-sdk.pc DESTINATION share/pkgconfig COMPONENT sdk)
# The copy of the SDK that `scoria plugin new` writes has no examples.
install(DIRECTORY examples DESTINATION share/scoria/sdk OPTIONAL COMPONENT sdk REGEX "/(build|target)$" EXCLUDE)

# The docs cite the bundled plugins, backends and scenarios as examples, by their paths in the checkout. A copy of
# this folder elsewhere has other neighbours, which are not installed.
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH checkout)
if(EXISTS ${checkout}/docs/sdk.md)
  install(DIRECTORY ${checkout}/plugins ${checkout}/devices DESTINATION share/scoria COMPONENT sdk
          PATTERN CMakeLists.txt EXCLUDE)
  install(DIRECTORY ${checkout}/tests/scenarios DESTINATION share/scoria/tests COMPONENT sdk
          REGEX "/(CMakeLists\\.txt|[^/]*\\.(py|cpp)|__pycache__)$" EXCLUDE)
endif()
