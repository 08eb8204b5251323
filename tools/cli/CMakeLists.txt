file(GLOB sources CONFIGURE_DEPENDS */*.c)
set_source_files_properties(base/reference.c PROPERTIES OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/docs/commands.md
  COMPILE_DEFINITIONS MANUAL_FOLDER="${PROJECT_SOURCE_DIR}/docs")
add_executable(cudatrace ${sources})
target_include_directories(cudatrace PRIVATE ..)
target_link_libraries(cudatrace PRIVATE offline product_options target_glibc)
if(CUDATRACE_GLIBC)
  target_link_options(cudatrace PRIVATE
    LINKER:--gc-sections,--defsym=fcntl64=old_glibc_fcntl64,--defsym=close_range=old_glibc_close_range)
endif()
add_dependencies(cudatrace preload)
