add_executable(spoolgen spoolgen.c)
target_link_libraries(spoolgen PRIVATE gpuprof_common)
