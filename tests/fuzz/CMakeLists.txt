# `ninja fuzz` builds the fuzzers and runs each briefly. They load instrumented copies of the backends that
# parse anything of their own, through the host's libraries as they are. The CEL fuzzer has the dra
# plugin's parser and evaluator linked in.

find_program(SCORIA_FUZZ_COMPILER NAMES clang++-16 clang++-19)
if(NOT SCORIA_FUZZ_COMPILER OR SCORIA_SANITIZE)
  return()
endif()

# libFuzzer needs clang, which this folder alone uses.
set(CMAKE_CXX_COMPILER ${SCORIA_FUZZ_COMPILER})
set(CMAKE_UNITY_BUILD OFF)
set(folder ${PROJECT_BINARY_DIR}/fuzz)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${folder})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${folder})
set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL TRUE)
add_compile_options(-O0 -Wno-unknown-warning-option -D_GLIBCXX_ASSERTIONS)
set(checks -fsanitize=address,undefined -fno-sanitize-recover=all)

set(backends ascend enflame metax nvidia vastai volcano-gpushare volcano-vgpu)
list(JOIN backends "," backend_list)
add_library(fuzz_workout STATIC workout.cpp)
target_link_libraries(fuzz_workout PUBLIC scoria_loader scoria_objects spdlog::spdlog)
target_compile_definitions(fuzz_workout PRIVATE FUZZ_FOLDER="${folder}" FUZZ_BACKENDS="${backend_list}")

foreach(name IN LISTS backends)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/devices/${name}/*.cpp)
  add_library(fuzz_${name} MODULE ${sources})
  target_link_libraries(fuzz_${name} PRIVATE Scoria::sdk)
  target_compile_options(fuzz_${name} PRIVATE ${checks} -fsanitize=fuzzer-no-link)
  # Lint knows these files from their ordinary targets.
  set_target_properties(fuzz_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(fuzz_workout fuzz_${name})
endforeach()

# instrumented(NAME SOURCES files... LIBRARIES targets...)
function(instrumented name)
  cmake_parse_arguments(PARSE_ARGV 1 its "" "" "SOURCES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS ${its_SOURCES})
  add_library(fuzz_${name} STATIC ${sources})
  target_include_directories(fuzz_${name} PUBLIC ${host} ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzz_${name} PUBLIC Scoria::sdk ${its_LIBRARIES})
  target_compile_options(fuzz_${name} PRIVATE ${checks} -fsanitize=fuzzer-no-link)
  set_target_properties(fuzz_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
endfunction()

set(host ${PROJECT_SOURCE_DIR}/host)
set(base_readers ${host}/base/carry_over.cpp ${host}/base/file.cpp ${host}/base/time.cpp ${host}/base/json/*.cpp ${host}/base/yaml/*.cpp)
set(readers fmt::fmt simdjson::simdjson PkgConfig::yaml nlohmann_json::nlohmann_json)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
instrumented(trace SOURCES ${host}/tools/replay/csv.cpp ${host}/tools/replay/trace.cpp ${host}/tools/replay/job_trace.cpp
  LIBRARIES scoria_model Boost::headers)
instrumented(cel SOURCES ${PROJECT_SOURCE_DIR}/plugins/dra/cel_*.cpp LIBRARIES PkgConfig::re2)
target_include_directories(fuzz_cel PUBLIC ${PROJECT_SOURCE_DIR}/plugins/dra)
instrumented(manifest LIBRARIES ${readers}
  SOURCES ${host}/k8s/objects/*.cpp ${base_readers}
          ${host}/core/model/quantity_text.cpp ${host}/core/model/resource_table.cpp
          ${host}/core/model/stated_run_time.cpp)
instrumented(kubeconfig LIBRARIES ${readers} OpenSSL::Crypto CURL::libcurl
  SOURCES ${host}/k8s/auth/kubeconfig.cpp ${host}/k8s/auth/pem.cpp ${host}/k8s/auth/server_url.cpp ${host}/k8s/auth/settings.cpp
          ${base_readers})
instrumented(import LIBRARIES scoria_loader scoria_objects spdlog::spdlog
  SOURCES ${host}/server/compat/*.cpp ${PROJECT_BINARY_DIR}/host/server/compat/import_rules.cpp)
add_dependencies(fuzz_import scoria_plugins)
add_library(fuzz_node ALIAS fuzz_workout)
add_library(fuzz_pod ALIAS fuzz_workout)

add_custom_target(fuzz)
foreach(name node pod trace cel manifest kubeconfig import)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE fuzz_${name})
  target_link_options(${name}_fuzzer PRIVATE ${checks} -fsanitize=fuzzer)
  # The backends call the sanitizers in the program.
  set_target_properties(${name}_fuzzer PROPERTIES ENABLE_EXPORTS ON)
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  list(JOIN seeds "," seed_list)
  add_custom_target(run_${name}_fuzzer
    COMMAND ${name}_fuzzer -seed=1 -runs=1000 -max_len=2048 -timeout=30 -verbosity=0 -print_funcs=0
            -print_final_stats=1 -seed_inputs=${seed_list} -artifact_prefix=${folder}/${name}-
    VERBATIM)
  add_dependencies(fuzz run_${name}_fuzzer)
endforeach()
