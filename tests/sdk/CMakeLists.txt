# The SDK as a vendor meets it: installed from this build, and used outside the checkout.

if(SCORIA_SANITIZE)
  return()
endif()

# The tests build these elsewhere. The targets are here so that lint has a command for each file.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sdk/templates/*/*.cpp ${PROJECT_SOURCE_DIR}/sdk/examples/*/*.c
     ${PROJECT_SOURCE_DIR}/sdk/examples/*/*.cpp)
add_library(sdk_samples OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(sdk_samples PRIVATE Scoria::sdk)
set_target_properties(sdk_samples PROPERTIES UNITY_BUILD OFF)

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

# scoria_sdk_test(NAME "PROGRAM...")
function(scoria_sdk_test name programs)
  add_test(NAME sdk.${name} COMMAND Python3::Interpreter -m lab.runner sdk.test_${name}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
  set_tests_properties(sdk.${name} PROPERTIES LABELS shipping TIMEOUT 900 SKIP_RETURN_CODE 77
                       ENVIRONMENT "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria;SCORIA_PROGRAMS=${programs}")
endfunction()

scoria_sdk_test(builds "git make pkg-config")
scoria_sdk_test(examples "make pkg-config")
scoria_sdk_test(headers "clang++")
scoria_sdk_test(languages "cargo go make pkg-config")
scoria_sdk_test(templates "clang++ make")
scoria_sdk_test(tutorial "buildah bwrap dpkg-query helm make")
set_tests_properties(sdk.tutorial PROPERTIES RESOURCE_LOCK image)
