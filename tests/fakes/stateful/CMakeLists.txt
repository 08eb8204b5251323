# A driver that keeps state, and the libraries on top of it.
set(CMAKE_INSTALL_RPATH $ORIGIN)

standin(stateful_driver libcuda.so.1 driver_state.c driver_work.c driver_faults.c)
target_link_options(stateful_driver PRIVATE LINKER:-Bsymbolic)
target_link_libraries(stateful_driver PRIVATE ${CMAKE_DL_LIBS})

# Beside the others, so that no real CUPTI is chosen.
standin(stateful_cupti libcupti.so.13 ../echo/cupti.c)

standin(stateful_nvml libnvidia-ml.so.1 nvml.c)

function(stateful_library target file_name source)
  standin(${target} ${file_name} ${source})
  target_include_directories(${target} SYSTEM PUBLIC ${NVTX_HEADERS})
  target_link_libraries(${target} PUBLIC stateful_driver ${CMAKE_DL_LIBS})
endfunction()

stateful_library(stateful_cublas libcublas.so.12 cublas.c)
stateful_library(stateful_later_cublas libcublas.so.99 cublas.c)
stateful_library(stateful_cudnn libcudnn.so.9 cudnn.c)
stateful_library(stateful_nccl libnccl.so.2 nccl.c)
stateful_library(stateful_other_nccl libnccl-0123abcd.so.2 nccl.c)
stateful_library(stateful_allocator libc10_cuda.so allocator.cpp)
stateful_library(stateful_xla libxla_cuda_plugin.so allocator.cpp)
stateful_library(stateful_tensorrt libnvinfer.so.10 tensorrt.c)
foreach(version 8503 100300 110100)
  string(REGEX MATCH "^(8|1.)" major ${version})
  stateful_library(stateful_parser_${major} libnvonnxparser.so.${major} onnx_parser.c)
  target_compile_definitions(stateful_parser_${major} PRIVATE VERSION=${version})
endforeach()
target_link_libraries(stateful_parser_10 PRIVATE stateful_tensorrt)
