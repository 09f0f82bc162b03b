# What is installed besides the programs and plugins, and the packages that CPack makes of it all.

# The checkout's layout is kept, and with it the links between the pages and from the chart to the CRDs.
install(FILES README.md CHANGELOG.md DESTINATION share/scoria)
install(DIRECTORY conf docs DESTINATION share/scoria PATTERN Containerfile EXCLUDE)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME scoria)
set(CPACK_PACKAGE_CONTACT "The Scoria developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Kubernetes scheduler for accelerator clusters")
set(CPACK_PACKAGE_DESCRIPTION "Gangs, queues with quota, and cards shared by memory and cores. Every policy and vendor is a plugin.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME scoria-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
# Otherwise the builder's umask decides, and the loader refuses plugins in a world-writable folder.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)

# Those packages hold the SDK too. With this file, CPack makes an archive of the SDK alone.
get_directory_property(sdk_version DIRECTORY sdk DEFINITION PROJECT_VERSION)
file(CONFIGURE OUTPUT CPackSdkConfig.cmake @ONLY CONTENT [[
include("@PROJECT_BINARY_DIR@/CPackConfig.cmake")
set(CPACK_GENERATOR TGZ)
set(CPACK_INSTALL_CMAKE_PROJECTS "@PROJECT_BINARY_DIR@;ScoriaSDK;sdk;/")
set(CPACK_PACKAGE_FILE_NAME scoria-sdk-@sdk_version@)
]])
