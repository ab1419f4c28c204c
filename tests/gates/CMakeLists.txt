add_library(gates_support STATIC support.c)
target_link_libraries(gates_support PUBLIC test_support)
add_dependencies(gates_support gpuprof)
gpuprof_unit_tests(gates_support)
