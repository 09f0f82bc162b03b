# Fails if a file of a host library includes a layer above its own, or a network library below k8s.
# Run with -DHOST=folder -DFOLDER=folder -DSTAMP=file.

cmake_minimum_required(VERSION 3.25)

# A layer may include those before it.
set(layers base core k8s server tools cli)

cmake_path(RELATIVE_PATH FOLDER BASE_DIRECTORY ${HOST} OUTPUT_VARIABLE place)
string(REGEX MATCH "^[^/]+" layer ${place})
list(FIND layers ${layer} rank)
if(rank EQUAL -1)
  message(FATAL_ERROR "host/${layer} is none of the layers: ${layers}")
endif()
list(SUBLIST layers ${rank} -1 forbidden)
list(POP_FRONT forbidden)
if("k8s" IN_LIST forbidden)
  list(APPEND forbidden curl openssl httplib prometheus)
endif()
list(APPEND forbidden "\\.\\.")
list(JOIN forbidden "|" names)

file(GLOB_RECURSE files ${FOLDER}/*.cpp ${FOLDER}/*.hpp ${FOLDER}/*.in)
foreach(file IN LISTS files)
  file(STRINGS ${file} lines REGEX "^#include [\"<](${names})[/.]")
  foreach(line IN LISTS lines)
    message(SEND_ERROR "${file}: the layer ${layer} may not have ${line}")
    set(failed ON)
  endforeach()
endforeach()
if(NOT failed)
  file(TOUCH ${STAMP})
endif()
