find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

set(folder ${PROJECT_BINARY_DIR}/test-plugins/verify)
add_custom_target(flawed_plugins ALL)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS plugins/flawed.c)
file(STRINGS plugins/flawed.c flaws REGEX "^  [A-Z_]+,$")
list(TRANSFORM flaws REPLACE "[ ,]" "")
foreach(flaw IN LISTS flaws)
  string(TOLOWER ${flaw} name)
  if(flaw MATCHES "^(EXTRA_EXPORT|UNIQUE_SYMBOL|UNDEFINED_SYMBOL)$") # scoria_add_plugin() would prevent these.
    add_library(flawed_${name} MODULE plugins/flawed.c)
    target_link_libraries(flawed_${name} PRIVATE Scoria::sdk)
  else()
    scoria_add_plugin(flawed_${name} plugins/flawed.c)
  endif()
  target_include_directories(flawed_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(flawed_${name} PRIVATE FLAW=${flaw} IS_${flaw})
  target_compile_options(flawed_${name} PRIVATE -O0)
  set_target_properties(flawed_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder})
  add_dependencies(flawed_plugins flawed_${name})
endforeach()

add_library(verify_runtime SHARED plugins/runtime.c)
set_target_properties(verify_runtime PROPERTIES OUTPUT_NAME c++ SOVERSION 1)
target_link_libraries(flawed_other_runtime PRIVATE verify_runtime)
target_link_options(flawed_other_runtime PRIVATE LINKER:--no-as-needed)
# The other files have GNU's hash table alone.
target_link_options(flawed_extra_export PRIVATE LINKER:--hash-style=sysv)

# These are long and come last by name, so they get a cost, which has ctest start them first.
foreach(part bundled flawed)
  add_test(NAME verify.${part} COMMAND Python3::Interpreter -B -m unittest tools.verify.test_${part}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
  set_tests_properties(verify.${part} PROPERTIES LABELS offline TIMEOUT 1800 COST 1
                       ENVIRONMENT "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria;SCORIA_SANITIZE=${SCORIA_SANITIZE}")
endforeach()
