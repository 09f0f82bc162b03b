find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tests test_*.py)
add_test(NAME volcano-plugins COMMAND Python3::Interpreter -B -m unittest ${files}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(volcano-plugins PROPERTIES LABELS offline TIMEOUT 600
                                                ENVIRONMENT "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria")
