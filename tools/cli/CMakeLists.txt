file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(cudatrace ${sources})
target_link_libraries(cudatrace PRIVATE offline)
add_dependencies(cudatrace preload)
