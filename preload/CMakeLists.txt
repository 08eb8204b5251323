file(GLOB sources CONFIGURE_DEPENDS *.c x86_64/*.c x86_64/*.S)
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/cuda/function_table.c PROPERTIES OBJECT_DEPENDS "${TABLES}")

add_library(preload SHARED ${sources} ${GLIBC_ONLY_SOURCES})
set_target_properties(preload PROPERTIES
  OUTPUT_NAME cudatrace
  C_VISIBILITY_PRESET hidden
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(preload PRIVATE .)
# One object without the control-flow marks would turn a process's shadow stack off.
target_compile_options(preload PRIVATE -fcf-protection -ftls-model=initial-exec -fno-plt)
# Binding now keeps the loader out of hooks; the static unwinder keeps libgcc_s out of programs.
target_link_options(preload PRIVATE -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--wrap=_Unwind_Find_FDE,-z,now,-z,defs,-z,nodelete)
target_link_libraries(preload PRIVATE project_options Threads::Threads ${CMAKE_DL_LIBS})
