# A driver that keeps state, the libraries on top of it, and the programs that use them.
set(CMAKE_INSTALL_RPATH $ORIGIN)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

standin(simulated_driver libcuda.so.1 driver_state.c driver_work.c)
target_link_options(simulated_driver PRIVATE LINKER:-Bsymbolic)
target_link_libraries(simulated_driver PRIVATE ${CMAKE_DL_LIBS})

# Beside the others, so that no real CUPTI is chosen.
standin(simulated_cupti libcupti.so.13 ../standins/cupti.c)

function(simulated_library target file_name source)
  standin(${target} ${file_name} ${source})
  target_include_directories(${target} SYSTEM PUBLIC ${NVTX_HEADERS})
  target_link_libraries(${target} PUBLIC simulated_driver ${CMAKE_DL_LIBS})
endfunction()

simulated_library(simulated_cublas libcublas.so.12 cublas.c)
simulated_library(simulated_later_cublas libcublas.so.99 cublas.c)
simulated_library(simulated_nccl libnccl.so.2 nccl.c)
simulated_library(simulated_other_nccl libnccl-0123abcd.so.2 nccl.c)
simulated_library(simulated_tensorrt libnvinfer.so.10 tensorrt.c)

simulated_library(simulated_autograd libautograd.so autograd.c)
target_include_directories(simulated_autograd PRIVATE ../scenarios)
target_link_libraries(simulated_autograd PRIVATE Threads::Threads)

simulated_library(simulated_steps_library libsteps.so steps.c)
target_include_directories(simulated_steps_library PRIVATE ../scenarios)
target_link_options(simulated_steps_library PRIVATE LINKER:-Bsymbolic)
target_link_libraries(simulated_steps_library PRIVATE simulated_cublas Threads::Threads)

foreach(name causes work rank inference steps settling)
  add_executable(simulated_${name} ${name}.c)
  set_target_properties(simulated_${name} PROPERTIES OUTPUT_NAME ${name})
  target_include_directories(simulated_${name} PRIVATE ../scenarios)
  target_link_libraries(simulated_${name} PRIVATE simulated_cublas simulated_tensorrt Threads::Threads)
endforeach()
# Baselines list the libraries, so only those that it uses may be loaded.
target_link_options(simulated_steps PRIVATE LINKER:--as-needed)

configure_file(stacks.py . COPYONLY)
configure_file(real_libraries.py . COPYONLY)
configure_file(suite_for_plugin.py . COPYONLY)
