# How the folders of this repository become targets.

# scoria_host_library(NAME [PUBLIC libraries...] [PRIVATE libraries...])
# Makes the static library scoria_NAME from every source file in and below the current folder, except in folders
# that have a CMakeLists.txt of their own. It does not build if it includes a layer above its own.
function(scoria_host_library name)
  cmake_parse_arguments(PARSE_ARGV 1 link "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  file(GLOB lists */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    file(GLOB_RECURSE theirs ${folder}/*.cpp)
    list(REMOVE_ITEM sources ${theirs})
  endforeach()
  add_library(scoria_${name} STATIC ${sources})
  target_include_directories(scoria_${name} PUBLIC ${PROJECT_SOURCE_DIR}/host)
  target_link_libraries(scoria_${name} PUBLIC ${link_PUBLIC} PRIVATE ${link_PRIVATE})

  file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.hpp)
  set(check ${PROJECT_SOURCE_DIR}/cmake/CheckLayer.cmake)
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/layer-checked)
  add_custom_command(OUTPUT ${stamp} DEPENDS ${sources} ${headers} ${check}
                     COMMAND ${CMAKE_COMMAND} -DHOST=${PROJECT_SOURCE_DIR}/host -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}
                             -DSTAMP=${stamp} -P ${check} VERBATIM)
  target_sources(scoria_${name} PRIVATE ${stamp})
endfunction()

# Adds every folder below the current one that has a CMakeLists.txt.
function(scoria_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# scoria_test(NAME libraries...)
# Makes the GoogleTest program NAME_test from every source file in the current folder.
function(scoria_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE GTest::gtest_main GTest::gmock ${ARGN})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Optimising test code takes far longer than running it.
  target_compile_options(${name}_test PRIVATE -O0)
  # Like the host, a test finds the plugins in ../lib/scoria.
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # The limit only ends a hang. Under the sanitizers, the random histories take thirty times as long.
  set_tests_properties(${name} PROPERTIES LABELS offline TIMEOUT 3600)
endfunction()

add_custom_target(scoria_plugins)

# scoria_bundle(KIND)
# Builds each folder below the current one as lib/scoria/KIND/<folder>.so, as a vendor would.
# A folder names the libraries that it needs, one target a line, in libraries.txt.
function(scoria_bundle kind)
  file(GLOB entries CONFIGURE_DEPENDS LIST_DIRECTORIES true *)
  foreach(folder IN LISTS entries)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    if(sources)
      cmake_path(GET folder FILENAME name)
      scoria_add_plugin(${name} ${sources})
      file(GLOB list CONFIGURE_DEPENDS ${folder}/libraries.txt)
      if(list)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
        file(STRINGS ${list} libraries)
        target_link_libraries(${name} PRIVATE ${libraries})
        # A library such as RE2 never frees its statics, so unloading it would leak them each time.
        target_link_options(${name} PRIVATE LINKER:-z,nodelete)
      endif()
      set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/scoria/${kind})
      add_dependencies(scoria_plugins ${name})
      install(TARGETS ${name} DESTINATION lib/scoria/${kind})
    endif()
  endforeach()
endfunction()
