include(OfflineLibraries)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set_source_files_properties(cuda/status.c cuda/function_table.c PROPERTIES OBJECT_DEPENDS "${TABLES}")
set_source_files_properties(rules/manual.c PROPERTIES OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/docs/rules.md
  COMPILE_DEFINITIONS MANUAL_FOLDER="${PROJECT_SOURCE_DIR}/docs")

add_library(offline STATIC ${sources})
target_link_libraries(offline PUBLIC project_options offline_libraries)
