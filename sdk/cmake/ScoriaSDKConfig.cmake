# find_package(ScoriaSDK 1.1) gives the target Scoria::sdk and the function scoria_add_plugin().
include("${CMAKE_CURRENT_LIST_DIR}/ScoriaSDKTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ScoriaPlugin.cmake")
