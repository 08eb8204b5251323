include(Nvcc)

set(workers ${PROJECT_SOURCE_DIR}/tools/benchmark)

nvcc_build_story(${CMAKE_CURRENT_BINARY_DIR}/story ${CUDATRACE_TOOLKIT} shared)
nvcc_build(${CMAKE_CURRENT_BINARY_DIR}/benchmark/launch TOOLKIT ${CUDATRACE_TOOLKIT} RUNTIME shared
  SOURCES ${workers}/launch.cu HEADERS ${workers}/bursts.h OPTIONS -O2)
nvcc_build(${CMAKE_CURRENT_BINARY_DIR}/benchmark/launch-static TOOLKIT ${CUDATRACE_TOOLKIT} RUNTIME static
  SOURCES ${workers}/launch.cu HEADERS ${workers}/bursts.h OPTIONS -O2)

add_custom_target(example ALL DEPENDS story/app)
add_custom_target(benchmark DEPENDS benchmark/launch benchmark/launch-static preload)

if(CUDATRACE_TENSORRT)
  set(story ${CMAKE_CURRENT_BINARY_DIR}/story)
  nvcc_build(${story}/tensorrt-app TOOLKIT ${CUDATRACE_TOOLKIT} RUNTIME shared
    SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/tensorrt_story/app.cu
    HEADERS ${CMAKE_CURRENT_SOURCE_DIR}/tensorrt_story/brighten.h
    LIBRARIES ${story}/libfilter.so OPTIONS ${TENSORRT_OPTIONS})
  nvcc_build(${CMAKE_CURRENT_BINARY_DIR}/benchmark/enqueue TOOLKIT ${CUDATRACE_TOOLKIT} RUNTIME shared
    SOURCES ${workers}/enqueue.cu HEADERS ${workers}/bursts.h OPTIONS -O2 ${TENSORRT_OPTIONS})
  add_custom_target(tensorrt_programs ALL DEPENDS ${story}/tensorrt-app benchmark/enqueue)
  add_dependencies(tensorrt_programs example)
  add_dependencies(benchmark tensorrt_programs)
endif()
