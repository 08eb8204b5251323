# Builds CUDA programs by calling nvcc directly. CMake's own CUDA support allows one toolkit in a
# build, and the tests need several.
include_guard()

set(CUDATRACE_TOOLKIT "" CACHE PATH "The CUDA toolkit for the example and the tests; by default, nvcc's")
if(NOT CUDATRACE_TOOLKIT)
  find_program(NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin REQUIRED)
  get_filename_component(toolkit ${NVCC} REALPATH)
  get_filename_component(toolkit ${toolkit}/../.. ABSOLUTE)
  set(CUDATRACE_TOOLKIT ${toolkit} CACHE PATH "" FORCE)
endif()

set(CUDATRACE_TENSORRT "" CACHE PATH "A TensorRT with include and lib, for its example, benchmark and GPU tests")
file(GLOB tensorrt_libraries ${CUDATRACE_TENSORRT}/lib/libnvinfer.so.? ${CUDATRACE_TENSORRT}/lib/libnvinfer.so.??
  ${CUDATRACE_TENSORRT}/lib/libnvonnxparser.so.? ${CUDATRACE_TENSORRT}/lib/libnvonnxparser.so.??)
list(TRANSFORM tensorrt_libraries PREPEND -Xlinker=)
set(TENSORRT_OPTIONS -isystem ${CUDATRACE_TENSORRT}/include -Wno-deprecated-declarations
  -Xlinker=--as-needed,--allow-shlib-undefined ${tensorrt_libraries} CACHE INTERNAL "")

# Sets `variable` to the file of `toolkit` that matches `pattern`, or to nothing.
function(toolkit_file variable toolkit pattern)
  file(GLOB found ${toolkit}/lib64/${pattern} ${toolkit}/lib/${pattern}
    ${toolkit}/targets/*/lib/${pattern} ${toolkit}/lib/*-linux-gnu/${pattern})
  list(SORT found)
  list(POP_FRONT found first)
  set(${variable} "${first}" PARENT_SCOPE)
endfunction()

# nvcc_build(OUTPUT TOOLKIT dir RUNTIME shared|static SOURCES ... [HEADERS ...] [LIBRARIES ...] [OPTIONS ...])
# An OUTPUT that ends in .so is a library. What it needs to run is copied beside it.
function(nvcc_build output)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TOOLKIT;RUNTIME" "SOURCES;HEADERS;LIBRARIES;OPTIONS")
  get_filename_component(folder ${output} DIRECTORY)
  get_filename_component(name ${output} NAME)
  file(MAKE_DIRECTORY ${folder})
  if(name MATCHES "\\.so$")
    list(APPEND arg_OPTIONS -shared -Xcompiler=-fPIC -Xlinker=-soname=${name})
  endif()
  toolkit_file(runtime ${arg_TOOLKIT} "libcudart.so.[0-9]*")
  get_filename_component(library_folder ${runtime} DIRECTORY)
  get_filename_component(soname ${runtime} NAME)
  if(arg_RUNTIME STREQUAL "shared")
    # NVIDIA's wheels have no libcudart.so for -cudart=shared to find.
    configure_file(${runtime} ${folder}/${soname} COPYONLY)
    list(APPEND arg_OPTIONS -cudart=none -Xlinker=${soname})
  endif()
  # nvcc hands these options to a shell unquoted, so paths are relative or in a file.
  list(TRANSFORM arg_LIBRARIES REPLACE ".*/" "-Xlinker=" OUTPUT_VARIABLE libraries)
  file(WRITE ${folder}/host.flags
    "\"-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=\" -Wl,--build-id,-rpath,$ORIGIN\n")
  add_custom_command(OUTPUT ${output}
    COMMAND ${arg_TOOLKIT}/bin/nvcc -g -Wno-deprecated-gpu-targets -Xcompiler=@host.flags
      ${arg_SOURCES} -o ${name} -L${library_folder} ${libraries} ${arg_OPTIONS}
    DEPENDS ${arg_SOURCES} ${arg_HEADERS} ${arg_LIBRARIES}
    WORKING_DIRECTORY ${folder}
    COMMENT "Building ${name} with the ${arg_RUNTIME} ${soname}"
    VERBATIM)
endfunction()

# Builds the example into `folder`, as `folder`/app.
function(nvcc_build_story folder toolkit runtime)
  set(story ${PROJECT_SOURCE_DIR}/examples/story)
  set(common TOOLKIT ${toolkit} RUNTIME ${runtime})
  nvcc_build(${folder}/libfilter.so ${common} SOURCES ${story}/filter.cu)
  nvcc_build(${folder}/libengine.so ${common} SOURCES ${story}/engine.cu)
  nvcc_build(${folder}/app ${common} SOURCES ${story}/app.c
    LIBRARIES ${folder}/libfilter.so ${folder}/libengine.so)
endfunction()
