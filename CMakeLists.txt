cmake_minimum_required(VERSION 3.18)
# The only statement of the version. pyproject.toml reads it from this line.
project(cudatrace VERSION 0.2.0 LANGUAGES C ASM
  DESCRIPTION "Names the root cause of a CUDA program's failure")

option(CUDATRACE_PORTABLE "Link all libraries but glibc statically, to run where they are missing" OFF)
set(CUDATRACE_GLIBC "" CACHE PATH "With CUDATRACE_PORTABLE, the root folder of an older glibc to link with")
option(CUDATRACE_EXAMPLES "Build the example and the benchmark, which need nvcc" OFF)
option(CUDATRACE_TESTS "Build the tests, which need Criterion and nvcc" OFF)
option(CUDATRACE_SANITIZE "Build the command with ASan and UBSan, and the fuzzers; needs clang" OFF)
option(CUDATRACE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

find_package(Threads REQUIRED)
include(TargetGlibc)

add_library(project_options INTERFACE)
target_include_directories(project_options INTERFACE include src)
target_compile_definitions(project_options INTERFACE
  _GNU_SOURCE CUDATRACE_VERSION="${PROJECT_VERSION}" TABLE_FOLDER="${PROJECT_SOURCE_DIR}/src/cuda/tables")
target_compile_options(project_options INTERFACE
  -Wall -Wextra -Wshadow $<$<BOOL:${CUDATRACE_WERROR}>:-Werror>
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Werror=int-conversion>")

# A release names no folder of the machine that built it. The tests' own programs keep theirs.
add_library(product_options INTERFACE)
target_link_libraries(product_options INTERFACE project_options)
set(relative_paths $<$<BOOL:${CUDATRACE_PORTABLE}>:-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=>)
target_compile_options(product_options INTERFACE ${relative_paths})

file(GLOB TABLES CONFIGURE_DEPENDS src/cuda/tables/*.txt)

add_subdirectory(preload)
add_subdirectory(src)
add_subdirectory(tools/cli)
add_subdirectory(docs/man)
add_subdirectory(packaging)
if(CUDATRACE_EXAMPLES)
  add_subdirectory(examples)
endif()
if(CUDATRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if((CUDATRACE_TESTS OR CUDATRACE_SANITIZE) AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(tests/fuzz)
endif()
