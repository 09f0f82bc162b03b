find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_custom_target(compat_plugins)
set(folder ${PROJECT_BINARY_DIR}/test-plugins/compat)

# Builds 1.0/plugins/*.LANGUAGE on these headers, as LANGUAGE-NAME/*.so, with any further compiler options.
# scoria_add_plugin() would bring in today's headers.
function(compat_plugins language name headers)
  foreach(plugin policy backend)
    set(target compat_${language}_${name}_${plugin})
    add_library(${target} MODULE 1.0/plugins/${plugin}.${language})
    target_include_directories(${target} PRIVATE ${headers})
    # These files cannot be mended when a later compiler finds something to warn of.
    target_compile_options(${target} PRIVATE -O0 -Wno-error -fvisibility=hidden ${ARGN})
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${plugin}
                                               LIBRARY_OUTPUT_DIRECTORY ${folder}/${language}-${name})
    add_dependencies(compat_plugins ${target})
  endforeach()
endfunction()

foreach(language c cpp)
  compat_plugins(${language} 1.0 1.0/include)
  compat_plugins(${language} today ${PROJECT_SOURCE_DIR}/sdk/include)
endforeach()
compat_plugins(c later ${PROJECT_SOURCE_DIR}/sdk/include -include${CMAKE_CURRENT_SOURCE_DIR}/later.h)

add_test(NAME compat COMMAND Python3::Interpreter -B -m unittest compat.test_headers compat.test_plugins
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(compat PROPERTIES LABELS offline TIMEOUT 600 ENVIRONMENT
  "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria;CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")
