include(Nvcc)
set(CUDATRACE_EXTRA_TOOLKITS "" CACHE STRING "More toolkits to build the GPU tests with")
add_subdirectory(gpu)
