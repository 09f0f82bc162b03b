find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_test(NAME migrate COMMAND Python3::Interpreter -B -m unittest migrate.test_import
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(migrate PROPERTIES LABELS offline TIMEOUT 600
                                        ENVIRONMENT "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria")
