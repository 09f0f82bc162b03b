# Language level, warnings, sanitizers and the layout of the build folder.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Line tables cost little, and make profiles and crash reports readable.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")
set(CMAKE_CXX_FLAGS_DEBUG "-O0 -g1 -D_GLIBCXX_ASSERTIONS")

# The build folder has the installed layout, so the host finds its plugins the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(SCORIA_WERROR "Treat compiler warnings as errors" OFF)
set(SCORIA_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

# Designated initialisers leave fields out on purpose. GCC 12 reports false overlaps inside std::string.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
if(SCORIA_WERROR)
  add_compile_options(-Werror)
endif()
if(SCORIA_SANITIZE)
  add_compile_options(-fsanitize=${SCORIA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SCORIA_SANITIZE})
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # A plugin may leave no symbol undefined, so it needs the runtime as a library of its own.
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir OUTPUT_VARIABLE runtimes
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    add_link_options(-shared-libsan LINKER:-rpath,${runtimes})
  endif()
endif()

# The standard library's templates are most of a file's work, so files are compiled several at a time.
option(CMAKE_UNITY_BUILD "Compile several files as one" ON)
if(CMAKE_UNITY_BUILD)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
if(SCORIA_SANITIZE)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  # In a whole target, one file's local names would shadow another's private ones. The other builds warn of the rest.
  add_compile_options(-Wno-shadow)
else()
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 6)
endif()

find_program(SCORIA_CCACHE ccache)
if(SCORIA_CCACHE)
  # Relative paths let two checkouts share one cache.
  add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${SCORIA_CCACHE})
endif()
find_program(SCORIA_MOLD mold)
if(SCORIA_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
