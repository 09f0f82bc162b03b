find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_test(NAME view COMMAND Python3::Interpreter -B -m unittest server.view.test_view server.view.test_cards
                           server.view.test_replay_page
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(view PROPERTIES LABELS browser TIMEOUT 900
                                     ENVIRONMENT "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria")
