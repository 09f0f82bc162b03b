find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

file(GLOB clusters CONFIGURE_DEPENDS */cluster.yaml)
foreach(cluster IN LISTS clusters)
  cmake_path(GET cluster PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  add_test(NAME scenario/${name} COMMAND scoria test ${folder})
  set_tests_properties(scenario/${name} PROPERTIES LABELS offline TIMEOUT 120)
endforeach()

add_test(NAME expectations COMMAND Python3::Interpreter -B -m unittest scenarios.test_expectations scenarios.test_steps
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(expectations PROPERTIES LABELS offline TIMEOUT 600
                                             ENVIRONMENT "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria")

scoria_add_plugin(scenarios_forgetful forgetful.cpp)
set_target_properties(scenarios_forgetful PROPERTIES OUTPUT_NAME forgetful
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins/scenarios)
