scoria_test(devices scoria_inquiry scoria_server scoria_test_support rapidcheck)
target_compile_definitions(devices_test PRIVATE SCORIA_DEVICE_VECTORS="${CMAKE_CURRENT_SOURCE_DIR}/device-vectors.json")
