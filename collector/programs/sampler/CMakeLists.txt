if(GPUPROF_HAVE_CUDA)
  add_library(gpuprof_sampler STATIC
    channel_set.c constants.c device_spool.c lifeline.c nvml.c readings.c recorder.c
    sampling.c session.c)
  target_link_libraries(gpuprof_sampler PUBLIC gpuprof_gpu Threads::Threads m)
  add_executable(gpuprof-sampler main.c)
  target_link_libraries(gpuprof-sampler PRIVATE gpuprof_sampler)
  gpuprof_place(gpuprof-sampler ${GPUPROF_PRIVATE_DIR})
endif()
