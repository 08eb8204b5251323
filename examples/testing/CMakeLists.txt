# A project of its own. With cudatrace on PATH:
#   cmake -S examples/testing -B build/testing && cmake --build build/testing
#   ctest --test-dir build/testing
cmake_minimum_required(VERSION 3.18)
project(blur C CXX)
enable_testing()

include(../../cmake/Cudatrace.cmake)

# cudatrace's own tests have a stand-in, which needs no GPU.
if(NOT TARGET blur)
  enable_language(CUDA)
  add_library(blur SHARED blur.cu)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
add_executable(criterion_test criterion_test.c)
target_link_libraries(criterion_test PRIVATE blur cudatrace::header PkgConfig::CRITERION)
cudatrace_add_test(NAME with_criterion COMMAND criterion_test REQUIRE_GPU)

find_package(GTest REQUIRED)
add_executable(google_test google_test.cpp)
target_link_libraries(google_test PRIVATE blur cudatrace::header GTest::gtest)
cudatrace_add_test(NAME with_googletest COMMAND google_test --gtest_color=no BASELINE blur.baseline)
