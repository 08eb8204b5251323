# The target target_glibc: links the command and the preload with the glibc of CUDATRACE_GLIBC, so
# that they run wherever that one or a later one is.
add_library(target_glibc INTERFACE)
if(NOT CUDATRACE_GLIBC)
  return()
endif()
if(NOT CUDATRACE_PORTABLE OR NOT EXISTS ${CUDATRACE_GLIBC}/usr/lib64/libc.so)
  message(FATAL_ERROR "CUDATRACE_GLIBC needs CUDATRACE_PORTABLE, and must name a folder that has usr/lib64/libc.so")
endif()
target_link_options(target_glibc INTERFACE --sysroot=${CUDATRACE_GLIBC} -B${CUDATRACE_GLIBC}/usr/lib64
  -L${CUDATRACE_GLIBC}/usr/lib64 -L${CUDATRACE_GLIBC}/lib64 LINKER:-rpath-link=${CUDATRACE_GLIBC}/lib64 -pthread)
