find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_custom_target(compat_plugins)
set(folder ${PROJECT_BINARY_DIR}/test-plugins/compat)

# Builds VERSION/plugins/*.LANGUAGE on these headers, as LANGUAGE-NAME/*.so, with any further compiler options.
# scoria_add_plugin() would bring in today's headers.
function(compat_plugins version language name headers)
  file(GLOB sources CONFIGURE_DEPENDS ${version}/plugins/*.${language})
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM plugin)
    set(target compat_${language}_${name}_${plugin})
    add_library(${target} MODULE ${source})
    target_include_directories(${target} PRIVATE ${headers})
    # These files cannot be mended when a later compiler finds something to warn of.
    target_compile_options(${target} PRIVATE -O0 -Wno-error -fvisibility=hidden ${ARGN})
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${plugin}
                                               LIBRARY_OUTPUT_DIRECTORY ${folder}/${language}-${name})
    add_dependencies(compat_plugins ${target})
  endforeach()
endfunction()

foreach(version 1.0 1.1)
  foreach(language c cpp)
    compat_plugins(${version} ${language} ${version} ${version}/include)
    compat_plugins(${version} ${language} today ${PROJECT_SOURCE_DIR}/sdk/include)
  endforeach()
endforeach()
compat_plugins(1.0 c later ${PROJECT_SOURCE_DIR}/sdk/include -include${CMAKE_CURRENT_SOURCE_DIR}/later.h)

add_test(NAME compat COMMAND Python3::Interpreter -B -m unittest compat.test_headers compat.test_plugins
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(compat PROPERTIES LABELS offline TIMEOUT 600 ENVIRONMENT
  "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria;CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")

# Only the binder of a live cluster calls device.handover.
add_test(NAME compat.handover COMMAND Python3::Interpreter -m lab.runner compat.test_handover
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(compat.handover PROPERTIES LABELS live TIMEOUT 900 SKIP_RETURN_CODE 77
                     ENVIRONMENT "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria")
