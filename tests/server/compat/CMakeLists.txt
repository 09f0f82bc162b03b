find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_test(NAME migrate COMMAND Python3::Interpreter -B -m unittest server.compat.test_import
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(migrate PROPERTIES LABELS offline TIMEOUT 600
                                        ENVIRONMENT "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria")

# Only under Volcano's role: the guide installs the chart itself.
add_test(NAME live.migration COMMAND Python3::Interpreter -m lab.runner server.compat.test_live
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(live.migration PROPERTIES LABELS live TIMEOUT 900 SKIP_RETURN_CODE 77
                     ENVIRONMENT "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria;SCORIA_ROLE=volcano;SCORIA_PROGRAMS=helm")
