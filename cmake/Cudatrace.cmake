# For other projects: the function cudatrace_add_test, and the target cudatrace::header.
include_guard(GLOBAL)

find_program(CUDATRACE_COMMAND cudatrace DOC "The cudatrace command" REQUIRED)
find_path(CUDATRACE_INCLUDE_DIR cudatrace.h HINTS ${CMAKE_CURRENT_LIST_DIR}/../include REQUIRED)

add_library(cudatrace::header INTERFACE IMPORTED GLOBAL)
target_include_directories(cudatrace::header INTERFACE ${CUDATRACE_INCLUDE_DIR})

# cudatrace_add_test(NAME name COMMAND command [argument...] [WORKING_DIRECTORY folder]
#                    [BASELINE file] [SUPPRESSIONS file] [BUDGET name[=limit]...]
#                    [REQUIRE_GPU] [ALLOW_PARTIAL] [OPTIONS option...])
# As add_test, with the command under `cudatrace check`. Files are relative to the source folder.
function(cudatrace_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "REQUIRE_GPU;ALLOW_PARTIAL"
    "NAME;WORKING_DIRECTORY;BASELINE;SUPPRESSIONS" "COMMAND;BUDGET;OPTIONS")
  if(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cudatrace_add_test needs NAME and COMMAND first, but was given: ${ARGV}")
  endif()

  set(options ${arg_OPTIONS})
  foreach(kind BASELINE SUPPRESSIONS)
    if(DEFINED arg_${kind})
      get_filename_component(file "${arg_${kind}}" ABSOLUTE)
      string(TOLOWER ${kind} option)
      list(APPEND options "--${option}=${file}")
    endif()
  endforeach()
  foreach(budget IN LISTS arg_BUDGET)
    list(APPEND options --budget=${budget})
  endforeach()
  if(arg_REQUIRE_GPU)
    list(APPEND options --require-gpu)
  endif()
  if(arg_ALLOW_PARTIAL)
    list(APPEND options --allow-partial)
  endif()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()

  # add_test takes a target's name only as the first word.
  list(GET arg_COMMAND 0 program)
  if(TARGET "${program}")
    string(LENGTH "${program}" length)
    string(SUBSTRING "${arg_COMMAND}" ${length} -1 arguments)
    set(arg_COMMAND "$<TARGET_FILE:${program}>${arguments}")
  endif()
  add_test(NAME "${arg_NAME}" COMMAND "${CUDATRACE_COMMAND}" check ${options} -- ${arg_COMMAND}
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}")
endfunction()
