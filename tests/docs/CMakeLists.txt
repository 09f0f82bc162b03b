find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_test(NAME docs COMMAND Python3::Interpreter -B -m unittest discover WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(docs PROPERTIES LABELS offline TIMEOUT 600
                                     ENVIRONMENT "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria")
