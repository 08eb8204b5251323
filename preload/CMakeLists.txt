if(NOT IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/arch/${CMAKE_SYSTEM_PROCESSOR})
  message(FATAL_ERROR "cudatrace supports x86_64 and aarch64, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()
file(GLOB sources CONFIGURE_DEPENDS */*.c arch/${CMAKE_SYSTEM_PROCESSOR}/*.[cS] ${PROJECT_SOURCE_DIR}/src/common/*.c)
# The link-time optimizer cannot see the symbols that its assembly defines.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/common/function_table.c PROPERTIES
  OBJECT_DEPENDS "${TABLES}" COMPILE_OPTIONS -fno-lto)

add_library(preload SHARED ${sources})
set_target_properties(preload PROPERTIES
  OUTPUT_NAME cudatrace
  C_VISIBILITY_PRESET hidden
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports/exports.map)
target_include_directories(preload PRIVATE . arch/${CMAKE_SYSTEM_PROCESSOR})
target_compile_options(preload PRIVATE -ftls-model=initial-exec -fno-plt)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  # A launch's hook runs through a dozen small files. Inlining across them saves a tenth of its time.
  target_compile_options(preload PRIVATE -flto)
  target_link_options(preload PRIVATE -flto -flto-partition=one ${relative_paths})
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # One object without the control-flow marks would turn a process's shadow stack off.
  target_compile_options(preload PRIVATE -fcf-protection)
endif()
# Binding now keeps the loader out of hooks; the static unwinder keeps libgcc_s out of programs.
target_link_options(preload PRIVATE -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports/exports.map
  LINKER:--wrap=_Unwind_Find_FDE,--wrap=_dl_find_object,-z,now,-z,defs,-z,nodelete)
target_link_libraries(preload PRIVATE product_options target_glibc Threads::Threads ${CMAKE_DL_LIBS})
