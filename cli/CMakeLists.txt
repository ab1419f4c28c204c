file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(gpuprof_cli STATIC ${sources})
target_link_libraries(gpuprof_cli PUBLIC gpuprof_reports $<TARGET_NAME_IF_EXISTS:gpuprof_collector>)

add_executable(gpuprof main.c)
target_link_libraries(gpuprof PRIVATE gpuprof_cli)
gpuprof_place(gpuprof bin)

add_subdirectory(manual)
