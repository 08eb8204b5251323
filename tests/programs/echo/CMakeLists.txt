set(here ${CMAKE_CURRENT_BINARY_DIR})

function(scenario target source)
  add_executable(${target} ${source})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${here})
  target_link_libraries(${target} PRIVATE project_options Threads::Threads ${CMAKE_DL_LIBS} ${ARGN})
endfunction()

scenario(loading loading.c)
scenario(calling calling.c standin_driver standin_runtime)
scenario(getting getting.c standin_driver standin_runtime)
scenario(enduring enduring.c standin_driver)
scenario(mistakes mistakes.c standin_driver standin_runtime standin_engine)
scenario(throwing throwing.cpp standin_driver)
scenario(sandboxed sandboxed.c)
scenario(starting starting.c)
scenario(ending ending.c standin_driver)
scenario(ending_by_itself ending.c standin_driver)
target_compile_definitions(ending_by_itself PRIVATE WITH_OWN_EXIT)

# Again, to run on the old glibc itself.
if(CUDATRACE_GLIBC)
  file(GLOB loader ${CUDATRACE_GLIBC}/lib64/ld-linux*.so.*)
  foreach(name loading calling getting mistakes)
    get_target_property(libraries ${name} LINK_LIBRARIES)
    scenario(old_${name} ${name}.c target_glibc ${libraries})
    target_link_options(old_${name} PRIVATE LINKER:--dynamic-linker=${loader})
    set_target_properties(old_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${here}/../old_glibc
      INSTALL_RPATH "$ORIGIN/../echo;$ORIGIN/../../fakes/echo;${CUDATRACE_GLIBC}/lib64")
  endforeach()
endif()

scenario(hooks ${PROJECT_SOURCE_DIR}/tools/benchmark/hooks.c standin_driver)
target_compile_options(hooks PRIVATE -O2)

scenario(mistakes_fixed mistakes.c standin_driver standin_runtime standin_engine)
target_compile_options(mistakes_fixed PRIVATE -fno-pie -fno-plt)
target_link_options(mistakes_fixed PRIVATE -no-pie LINKER:-z,now,-z,relro)

scenario(mistakes_asan mistakes.c standin_driver standin_runtime standin_engine)
target_compile_options(mistakes_asan PRIVATE -fsanitize=address)
target_link_options(mistakes_asan PRIVATE -fsanitize=address)

scenario(loading_profiled loading.c)
target_link_options(loading_profiled PRIVATE -pg -rdynamic)

file(WRITE ${here}/empty_main.c "int main(void) { return 0; }\n")
scenario(statically_linked ${here}/empty_main.c -static)
set_target_properties(statically_linked PROPERTIES INSTALL_RPATH "")

standin(early_starter libearly_starter.so early_thread.c)
target_compile_definitions(early_starter PRIVATE AS_STARTER)
target_link_libraries(early_starter PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
standin(slow_library libslow.so early_thread.c)
target_compile_definitions(slow_library PRIVATE AS_SLOW_LIBRARY)
target_link_libraries(slow_library PRIVATE standin_runtime early_starter)
target_link_options(slow_library PRIVATE LINKER:-z,now,-z,relro)
scenario(early_thread early_thread.c early_starter)

standin(remote libremote.so remote.c)
standin(quota libquota.so quota.c)

standin(throwing_library libthrowing.so throwing.cpp)
target_compile_definitions(throwing_library PRIVATE AS_LIBRARY)

foreach(which private system)
  standin(${which}_copy libcudnn_graph.so.9 copy.c)
  set_target_properties(${which}_copy PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${here}/${which})
  target_compile_definitions(${which}_copy PRIVATE WHICH_COPY="${which}")
endforeach()

# Each finds the private copy through its own search path.
foreach(kind runpath rpath old_init no_init)
  standin(opener_${kind} libopener_${kind}.so opener.c)
  set_target_properties(opener_${kind} PROPERTIES INSTALL_RPATH $ORIGIN/private)
  target_link_libraries(opener_${kind} PRIVATE ${CMAKE_DL_LIBS})
  if(NOT kind STREQUAL rpath)
    target_link_options(opener_${kind} PRIVATE LINKER:--enable-new-dtags)
  endif()
endforeach()
target_compile_definitions(opener_old_init PRIVATE OLD_INIT)
target_link_options(opener_old_init PRIVATE -nostartfiles)
target_link_options(opener_no_init PRIVATE -nostartfiles)
