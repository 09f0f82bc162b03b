find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

file(GLOB expectations CONFIGURE_DEPENDS */expect.toml)
foreach(expectation IN LISTS expectations)
  cmake_path(GET expectation PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  add_test(NAME scenario/${name}
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_scenario.py $<TARGET_FILE:scoria> ${folder})
  set_tests_properties(scenario/${name} PROPERTIES LABELS offline TIMEOUT 120)
endforeach()

add_test(NAME scenario_runner COMMAND Python3::Interpreter -m scenarios.test_run_scenario
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(scenario_runner PROPERTIES LABELS offline TIMEOUT 120)
