gpuprof_unit_tests(test_support)
if(NOT GPUPROF_HAVE_CUDA)
  set_tests_properties(kernels.occupancy PROPERTIES DISABLED ON)
endif()
