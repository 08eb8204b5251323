# find_package(cudatrace) gives what Cudatrace.cmake does, and CUDATRACE_PRELOAD.
# Links first: CMake may have found /usr/lib as /lib.
get_filename_component(CUDATRACE_PREFIX ${CMAKE_CURRENT_LIST_DIR} REALPATH)
get_filename_component(CUDATRACE_PREFIX ${CUDATRACE_PREFIX}/../../.. ABSOLUTE)
set(CUDATRACE_COMMAND ${CUDATRACE_PREFIX}/bin/cudatrace CACHE FILEPATH "The cudatrace command")
set(CUDATRACE_INCLUDE_DIR ${CUDATRACE_PREFIX}/include CACHE PATH "Where cudatrace.h is")
set(CUDATRACE_PRELOAD ${CUDATRACE_PREFIX}/lib/libcudatrace.so)
include(${CMAKE_CURRENT_LIST_DIR}/Cudatrace.cmake)
