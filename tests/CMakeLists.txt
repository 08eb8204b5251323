include(Nvcc)
enable_language(CXX)

set(CUDATRACE_EXTRA_TOOLKITS "" CACHE STRING "Toolkits of other major versions to build the GPU tests with")
set(CUDATRACE_TENSORRT_HEADERS "" CACHE STRING "Include folders of TensorRT releases, to hold its layouts against")
set(CUDATRACE_EXTRA_RUNTIMES "" CACHE STRING "More libcudart files to test against")
set(CUDATRACE_OLDER_RUNTIME "" CACHE FILEPATH "The libcudart of CUDA 13.0.48, to swap for PyTorch's")
set(CUDATRACE_PYTHONS "" CACHE STRING "Python interpreters to read stacks from, beside python3")
set(CUDATRACE_TEST_PYTHON python3 CACHE STRING "A Python with pip, setuptools, scikit-build-core, pytest, pytest-xdist and playwright")
set(CUDATRACE_SLURM "" CACHE PATH "Where Debian's packages of Slurm and MUNGE are unpacked")
set(CUDATRACE_CUPTI_HEADERS "" CACHE PATH "Where cupti_callbacks.h is, if the toolkit lacks it")
set(here ${CMAKE_CURRENT_BINARY_DIR})
set(hints ${CUDATRACE_TOOLKIT} ${CUDATRACE_TOOLKIT}/targets/x86_64-linux)

# Everything is found relative to the build folder, which can then be copied to a GPU machine.
# DT_RPATH, unlike DT_RUNPATH, keeps a real driver on LD_LIBRARY_PATH from replacing the stand-in.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/../../fakes/echo)
add_link_options(LINKER:--disable-new-dtags LINKER:--build-id)

# Tests name the frames that they expect, so nothing may be inlined or tail-called away.
add_compile_options(-O0 -g -U_FORTIFY_SOURCE)

# A folder with NVTX alone, so that another toolkit's nvcc finds none of this one's headers in it.
find_path(NVTX_INCLUDE nvtx3/nvToolsExt.h HINTS ${hints} ${CUDATRACE_CUPTI_HEADERS} PATH_SUFFIXES include REQUIRED)
set(NVTX_HEADERS ${here}/CMakeFiles/nvtx)
file(COPY ${NVTX_INCLUDE}/nvtx3/ DESTINATION ${NVTX_HEADERS}/nvtx3 FOLLOW_SYMLINK_CHAIN)

include_directories(.)
add_subdirectory(fakes/echo)
add_subdirectory(programs/echo)
add_subdirectory(fakes/stateful)
add_subdirectory(programs/stateful)
if(CMAKE_CROSSCOMPILING)
  return() # tools/emulate.sh runs this machine's suites on those programs
endif()
add_subdirectory(gpu/programs gpu)

# The example, on the stand-in's libblur.
set(CUDATRACE_COMMAND $<TARGET_FILE:cudatrace>)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${here}/testing)
set(CMAKE_INSTALL_RPATH $ORIGIN/../fakes/echo)
add_subdirectory(../examples/testing testing)
configure_file(../examples/testing/test_blur.py testing/ COPYONLY)
configure_file(../include/cudatrace.h include/cudatrace.h COPYONLY)
configure_file(../cmake/Cudatrace.cmake cmake/Cudatrace.cmake COPYONLY)
configure_file(data/recorded/cublas-limits.txt . COPYONLY)
configure_file(data/recorded/format-1.baseline . COPYONLY)
configure_file(data/recorded/format-1.cudatrace.gz . COPYONLY)

file(GLOB_RECURSE logs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/data data/logs/*.log)
foreach(log ${logs})
  configure_file(data/${log} ${log} COPYONLY)
endforeach()
file(WRITE ${here}/toolkit "${CUDATRACE_TOOLKIT}")
add_custom_command(OUTPUT locales/en_US.UTF-8/LC_CTYPE
  COMMAND ${CMAKE_COMMAND} -E make_directory locales
  COMMAND localedef -i en_US -f UTF-8 locales/en_US.UTF-8)
add_custom_target(locale ALL DEPENDS locales/en_US.UTF-8/LC_CTYPE)

# The wheel's Python as pip installs it, and a script that runs a Python which has it.
file(GLOB package CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/cudatrace/*.*)
list(APPEND package ${PROJECT_SOURCE_DIR}/pyproject.toml ${PROJECT_SOURCE_DIR}/CMakeLists.txt)
add_custom_command(OUTPUT site/cudatrace/__init__.py
  COMMAND ${CMAKE_COMMAND} -E rm -rf site
  COMMAND ${CUDATRACE_TEST_PYTHON} -m pip install --quiet --no-index --no-build-isolation
    --config-settings wheel.cmake=false --target site ${PROJECT_SOURCE_DIR}
  DEPENDS ${package} VERBATIM)
add_custom_target(python_package ALL DEPENDS site/cudatrace/__init__.py)
configure_file(harness/python.in python @ONLY)

file(MAKE_DIRECTORY ${here}/fakes/echo/driver-only ${here}/recorded)
file(CREATE_LINK ../libcuda.so.1 ${here}/fakes/echo/driver-only/libcuda.so.1 SYMBOLIC)
configure_file(programs/echo/mistakes.c . COPYONLY)
configure_file(harness/elf_fixtures.sh . COPYONLY)
configure_file(harness/cluster.sh . COPYONLY)
file(WRITE ${here}/slurm-root "${CUDATRACE_SLURM}")
configure_file(../src/cuda/tables/runtime.txt . COPYONLY)

toolkit_file(stub ${CUDATRACE_TOOLKIT} stubs/libcuda.so)
if(stub)
  configure_file(${stub} stubs/libcuda.so.1 COPYONLY)
endif()
toolkit_file(runtime ${CUDATRACE_TOOLKIT} "libcudart.so.[0-9]*")
foreach(library ${runtime} ${CUDATRACE_EXTRA_RUNTIMES})
  get_filename_component(name ${library} NAME)
  configure_file(${library} runtimes/${name} COPYONLY)
endforeach()

if(CUDATRACE_OLDER_RUNTIME)
  configure_file(${CUDATRACE_OLDER_RUNTIME} gpu/libcudart.so.13.0.48 COPYONLY)
endif()

string(REPLACE ";" "\n" pythons "python3;${CUDATRACE_PYTHONS}")
file(WRITE ${here}/pythons "${pythons}\n")
toolkit_file(cudnn ${CUDATRACE_TOOLKIT} "libcudnn.so.[0-9]*")
if(cudnn)
  get_filename_component(folder ${cudnn} DIRECTORY)
  file(WRITE ${here}/real-libraries "${folder}")
endif()

file(GLOB archives CONFIGURE_DEPENDS data/recorded/*.tar.xz)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${archives})
file(REMOVE_RECURSE ${here}/recorded)
foreach(archive ${archives})
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${here}/recorded)
endforeach()

find_path(CUDA_HEADERS cuda.h HINTS ${hints} PATH_SUFFIXES include REQUIRED)
find_path(CUPTI_HEADERS cupti_callbacks.h HINTS ${hints} ${CUDATRACE_CUPTI_HEADERS}
  PATH_SUFFIXES include extras/CUPTI/include REQUIRED)
add_library(abi_check OBJECT unit/abi_check.c)
target_include_directories(abi_check SYSTEM PRIVATE ${CUDA_HEADERS} ${CUPTI_HEADERS} ${NVTX_HEADERS})
target_link_libraries(abi_check PRIVATE project_options)

foreach(headers ${CUDATRACE_TENSORRT_HEADERS})
  string(MAKE_C_IDENTIFIER "tensorrt_abi_check ${headers}" name)
  nvcc_build(${here}/CMakeFiles/${name} TOOLKIT ${CUDATRACE_TOOLKIT} RUNTIME static
    SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/unit/tensorrt_abi_check.cu
    HEADERS ${PROJECT_SOURCE_DIR}/src/common/tensorrt_abi.h
    OPTIONS -x=c++ -std=c++17 -isystem ${headers} -Xcompiler=-Wno-deprecated-declarations)
  add_custom_target(run_${name} ALL ${here}/CMakeFiles/${name} DEPENDS ${here}/CMakeFiles/${name})
endforeach()

find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
file(GLOB sources CONFIGURE_DEPENDS */*_test.c harness/*.c gpu/gpu_cases.c)
add_executable(suites_runner ${sources})
set_target_properties(suites_runner PROPERTIES
  OUTPUT_NAME cudatrace-tests RUNTIME_OUTPUT_DIRECTORY ${here} INSTALL_RPATH $ORIGIN/libraries)
target_link_libraries(suites_runner PRIVATE offline PkgConfig::CRITERION)

foreach(source ${sources})
  file(STRINGS ${source} suites REGEX "^SUITE[A-Z_]*\\(")
  list(TRANSFORM suites REPLACE "SUITE[A-Z_]*\\((.*)\\).*" "\\1")
  foreach(suite ${suites})
    # These two fail asserts, which docs/testing.md says must not happen beside other work.
    set(jobs "")
    if(suite MATCHES "^gpu_(check|service)$")
      set(jobs --jobs=1)
    endif()
    add_test(NAME ${suite} COMMAND suites_runner --verbose ${jobs} --filter "${suite}/*")
    # Criterion passes when a filter matches nothing.
    set_tests_properties(${suite} PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "Tested: 0 ")
  endforeach()
endforeach()
foreach(suite browser layers manual packages)
  add_test(NAME ${suite} COMMAND ${CUDATRACE_TEST_PYTHON} -B -m pytest -qrfs -p no:cacheprovider
    ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT BUILD=${PROJECT_BINARY_DIR} TIMEOUT 600)
endforeach()
set_tests_properties(packages endurance PROPERTIES COST 60) # the longest start first
if(CUDATRACE_GLIBC)
  add_test(NAME old_glibc COMMAND suites_runner --filter "@(loader|hooks|getters|writer)/*")
  set_tests_properties(old_glibc PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "Tested: 0 "
    ENVIRONMENT FIRST_ON_PATH=${here}/programs/old_glibc)
endif()
# tools/test.sh --quick leaves these out.
set_tests_properties(browser endings endurance frameworks hangs jobs layers packages python real_logs resolver sandbox service slurm
  PROPERTIES LABELS slow)
# These need the GPU, or its memory, to themselves.
set(gpu_suites gpu gpu_alone gpu_check gpu_core gpu_jobs gpu_jobs_alone gpu_memory gpu_service gpu_tensorrt gpu_xid)
set_tests_properties(${gpu_suites} real_libraries PROPERTIES RESOURCE_LOCK gpu)
set_tests_properties(${gpu_suites} PROPERTIES TIMEOUT 1500 LABELS gpu SKIP_REGULAR_EXPRESSION "there is no GPU")
