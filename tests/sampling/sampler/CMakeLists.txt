gpuprof_unit_tests(gpuprof_sampler test_support)
# The real CUPTI loads its host library with RTLD_DEEPBIND, which ASan refuses.
set_tests_properties(sampler.channel_sets PROPERTIES SKIP_RETURN_CODE 77
  DISABLED ${GPUPROF_SANITIZE})
