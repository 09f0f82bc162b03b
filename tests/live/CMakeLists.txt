# Every test_*.py here runs twice on a real API server: with the project's CRDs under its chart's role, and with
# Volcano's CRDs under Volcano's role.

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
set(SCORIA_VOLCANO_CRDS ${PROJECT_SOURCE_DIR}/../shared/data/volcano-crds
    CACHE PATH "A folder with Volcano's Queue and PodGroup CRDs")

function(scoria_live_test name module crds)
  add_test(NAME ${name} COMMAND Python3::Interpreter -m lab.runner live.${module}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
  set_tests_properties(${name} PROPERTIES LABELS live TIMEOUT 900 SKIP_RETURN_CODE 77
                       ENVIRONMENT "SCORIA_BIN=${PROJECT_BINARY_DIR}/bin/scoria;SCORIA_CRDS=${crds};${ARGN}")
endfunction()

# These gain nothing from a second run.
set(once test_admission_policy test_containment test_differential test_dra_extended test_dra_versions test_failover
         test_faults test_inquiries test_kubernetes_groups test_spelling test_stale_view test_threads test_time test_view)
set(with_prometheus test_dashboard test_load)
list(APPEND once ${with_prometheus} test_plugin_services test_polling)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM module)
  string(REGEX REPLACE "^test_" "live." name ${module})
  set(programs helm)
  if(module IN_LIST with_prometheus)
    string(APPEND programs " prometheus promtool")
  endif()
  scoria_live_test(${name} ${module} ${PROJECT_SOURCE_DIR}/conf/crds SCORIA_ROLE=chart "SCORIA_PROGRAMS=${programs}")
  if(NOT module IN_LIST once)
    scoria_live_test(${name}.volcano-crds ${module} ${SCORIA_VOLCANO_CRDS} SCORIA_ROLE=volcano)
  endif()
endforeach()
