cmake_minimum_required(VERSION 3.21)
project(@NAME@ VERSION 0.1.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(SCORIA_PROGRAM scoria)
if(SCORIA_PROGRAM)
  file(REAL_PATH ${SCORIA_PROGRAM} program)
  cmake_path(GET program PARENT_PATH program_folder)
else()
  message(WARNING "The tests need scoria. Put it on PATH, or configure with -DSCORIA_PROGRAM=FILE.")
endif()

# The project's own copy of the SDK, or else an installed one, such as that beside scoria.
if(EXISTS ${PROJECT_SOURCE_DIR}/sdk/CMakeLists.txt)
  add_subdirectory(sdk)
else()
  find_package(ScoriaSDK 1.1 QUIET HINTS ${program_folder}/..)
  if(NOT ScoriaSDK_FOUND)
    message(FATAL_ERROR "The Scoria SDK 1.1 or later was not found. Install Scoria and put scoria on PATH, or unpack "
                        "scoria-sdk-1.1.0.tar.gz and configure with -DCMAKE_PREFIX_PATH=FOLDER, or copy sdk/ "
                        "here from a project made with `scoria plugin new --with-sdk`.")
  endif()
endif()

scoria_add_plugin(plugin plugin.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME @NAME@)
target_compile_options(plugin PRIVATE -Wall -Wextra -Wno-missing-field-initializers)

enable_testing()
add_test(NAME verify COMMAND ${SCORIA_PROGRAM} plugin verify $<TARGET_FILE:plugin>
                             --samples ${PROJECT_SOURCE_DIR}/scenarios/basic/cluster.yaml)
if(EXISTS ${PROJECT_SOURCE_DIR}/unit_test.cpp)
  add_executable(unit_test unit_test.cpp plugin.cpp)
  target_link_libraries(unit_test PRIVATE Scoria::sdk)
  add_test(NAME unit COMMAND unit_test)
endif()
file(GLOB expectations CONFIGURE_DEPENDS scenarios/*/expect.toml)
foreach(expectation IN LISTS expectations)
  cmake_path(GET expectation PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  add_test(NAME scenario/${name} COMMAND ${SCORIA_PROGRAM} test --plugin-dir $<TARGET_FILE_DIR:plugin> ${folder})
endforeach()
