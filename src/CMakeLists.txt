include(OfflineLibraries)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set_source_files_properties(cuda/status.c cuda/operations.c cuda/argument_rules.c common/function_table.c PROPERTIES OBJECT_DEPENDS "${TABLES}")
set_source_files_properties(finding/manual.c PROPERTIES
  OBJECT_DEPENDS "${PROJECT_SOURCE_DIR}/docs/rules.md;${PROJECT_SOURCE_DIR}/docs/coverage.md"
  COMPILE_DEFINITIONS MANUAL_FOLDER="${PROJECT_SOURCE_DIR}/docs")
set(html ${CMAKE_CURRENT_SOURCE_DIR}/render/html)
set_source_files_properties(${html}/page.c PROPERTIES OBJECT_DEPENDS "${html}/page.css;${html}/page.js"
  COMPILE_DEFINITIONS HTML_FOLDER="${html}")

file(GLOB signature_files CONFIGURE_DEPENDS signatures/data/*.ini)
set(rows "")
foreach(file ${signature_files})
  get_filename_component(name ${file} NAME)
  string(MAKE_C_IDENTIFIER ${name} id)
  string(APPEND rows "SIGNATURE_FILE(${id}, \"${name}\")\n")
endforeach()
file(CONFIGURE OUTPUT signature_files.def CONTENT "${rows}")
set_source_files_properties(signatures/signatures.c PROPERTIES OBJECT_DEPENDS "${signature_files}"
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}
  COMPILE_DEFINITIONS SIGNATURE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/signatures/data")

add_library(offline STATIC ${sources})
target_link_libraries(offline PUBLIC project_options offline_libraries PRIVATE product_options)
if(CUDATRACE_SANITIZE)
  target_compile_options(offline PUBLIC -O1 -fsanitize=address,undefined,fuzzer-no-link
    -fno-sanitize-recover=all)
  # Under newer kernels, clang 14's ASan may find a relocated program in its own address range.
  target_link_options(offline PUBLIC -fsanitize=address,undefined -no-pie)
endif()
