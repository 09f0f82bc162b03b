# The image, the chart and the packages, made from this build.

if(SCORIA_SANITIZE)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_custom_target(shipping_parts ALL)
add_dependencies(shipping_parts scoria-copy)

# scoria_shipping_test(NAME "PROGRAM..." MODULE...)
function(scoria_shipping_test name programs)
  add_test(NAME ${name} COMMAND Python3::Interpreter -m lab.runner ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
  set(environment SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria SCORIA_VOLCANO_CRDS=${SCORIA_VOLCANO_CRDS}
                  "SCORIA_PROGRAMS=${programs}")
  set_tests_properties(${name} PROPERTIES LABELS shipping TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

scoria_shipping_test(shipping.chart "buildah bwrap dpkg-query helm" shipping.test_image shipping.test_chart)
scoria_shipping_test(shipping.packages "bwrap dpkg-shlibdeps" shipping.test_packages)
# Each test with this lock makes the image anew, in the build folder.
set_tests_properties(shipping.chart PROPERTIES RESOURCE_LOCK image)
