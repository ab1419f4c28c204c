include(CudaPrograms)
if(NOT GPUPROF_HAVE_NVCC)
  return()
endif()

gpuprof_cuda_program(corpus.pipeline pipeline pipeline.cu)
gpuprof_cuda_program(corpus.pipeline_spill pipeline_spill pipeline.cu)
target_compile_definitions(corpus.pipeline_spill PRIVATE SPILL)
gpuprof_cuda_program(corpus.managed managed managed.cu)
