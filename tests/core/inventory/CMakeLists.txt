set(folder ${PROJECT_BINARY_DIR}/test-plugins/inventory)

scoria_add_plugin(inventory_card_lists plugins/card_lists.cpp)
set_target_properties(inventory_card_lists PROPERTIES OUTPUT_NAME card_lists LIBRARY_OUTPUT_DIRECTORY ${folder})
target_compile_options(inventory_card_lists PRIVATE -O0)

scoria_test(inventory scoria_test_support)
target_compile_definitions(inventory_test PRIVATE CARD_LISTS="${folder}/card_lists.so")
add_dependencies(inventory_test inventory_card_lists ascend)
