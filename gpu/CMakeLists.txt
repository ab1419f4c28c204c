if(GPUPROF_HAVE_CUDA)
  gpuprof_library(gpuprof_gpu gpuprof_common dep::cuda ${CMAKE_DL_LIBS})
endif()
