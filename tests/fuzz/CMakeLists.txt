# `ninja fuzz` builds the fuzzers and runs each briefly. They load instrumented copies of the backends that
# parse anything of their own, through the host's libraries as they are. The CEL fuzzer has the dra
# plugin's parser and evaluator linked in.

find_program(SCORIA_FUZZ_COMPILER clang++-16)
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

add_library(fuzz_traces STATIC ${PROJECT_SOURCE_DIR}/host/replay/csv.cpp ${PROJECT_SOURCE_DIR}/host/replay/trace.cpp)
target_link_libraries(fuzz_traces PUBLIC scoria_model Boost::headers)
target_compile_options(fuzz_traces PRIVATE ${checks} -fsanitize=fuzzer-no-link)
set_target_properties(fuzz_traces PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/plugins/dra/cel_*.cpp)
add_library(fuzz_cel STATIC ${sources})
target_include_directories(fuzz_cel PUBLIC ${PROJECT_SOURCE_DIR}/plugins/dra)
target_link_libraries(fuzz_cel PUBLIC Scoria::sdk PkgConfig::re2)
target_compile_options(fuzz_cel PRIVATE ${checks} -fsanitize=fuzzer-no-link)
set_target_properties(fuzz_cel PROPERTIES UNITY_BUILD ON EXPORT_COMPILE_COMMANDS OFF)

set(host ${PROJECT_SOURCE_DIR}/host)
file(GLOB sources CONFIGURE_DEPENDS ${host}/objects/*.cpp)
add_library(fuzz_manifests STATIC ${sources} ${host}/kube/json_split.cpp ${host}/kube/text.cpp
                                  ${host}/model/document.cpp ${host}/model/json_text.cpp
                                  ${host}/model/quantity_text.cpp ${host}/model/resource_table.cpp)
target_include_directories(fuzz_manifests PUBLIC ${host})
target_link_libraries(fuzz_manifests
  PUBLIC Scoria::sdk PRIVATE fmt::fmt simdjson::simdjson PkgConfig::yaml nlohmann_json::nlohmann_json)
target_compile_options(fuzz_manifests PRIVATE ${checks} -fsanitize=fuzzer-no-link)
set_target_properties(fuzz_manifests PROPERTIES UNITY_BUILD ON EXPORT_COMPILE_COMMANDS OFF)

set(manifest_subject fuzz_manifests)
set(node_subject fuzz_workout)
set(pod_subject fuzz_workout)
set(trace_subject fuzz_traces)
set(cel_subject fuzz_cel)

add_custom_target(fuzz)
foreach(name node pod trace cel manifest)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE ${${name}_subject})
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
