cmake_minimum_required(VERSION 3.25)

# A project that fetches this one wants the SDK, and has none of the host's libraries.
if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  add_subdirectory(sdk)
  return()
endif()

project(Scoria VERSION 0.2.0 LANGUAGES C CXX)

include(cmake/BuildSettings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

set(SCORIA_INSTALL_SDK ON)
add_subdirectory(sdk)
add_subdirectory(host)
add_subdirectory(plugins)
add_subdirectory(devices)
include(cmake/Packaging.cmake)

option(SCORIA_BUILD_TESTS "Build the tests and benchmarks" ON)
if(SCORIA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
