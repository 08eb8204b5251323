include(Nvcc)

nvcc_build_story(${CMAKE_CURRENT_BINARY_DIR}/story ${CUDATRACE_TOOLKIT} shared)
nvcc_build(${CMAKE_CURRENT_BINARY_DIR}/benchmark/launch TOOLKIT ${CUDATRACE_TOOLKIT} RUNTIME shared
  SOURCES ${PROJECT_SOURCE_DIR}/tools/benchmark/launch.cu OPTIONS -O2)
nvcc_build(${CMAKE_CURRENT_BINARY_DIR}/benchmark/launch-static TOOLKIT ${CUDATRACE_TOOLKIT} RUNTIME static
  SOURCES ${PROJECT_SOURCE_DIR}/tools/benchmark/launch.cu OPTIONS -O2)

add_custom_target(example ALL DEPENDS story/app)
add_custom_target(benchmark DEPENDS benchmark/launch benchmark/launch-static preload)
