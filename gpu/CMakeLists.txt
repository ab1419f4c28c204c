if(NOT GPUPROF_HAVE_CUDA)
  return()
endif()
gpuprof_library(gpuprof_gpu gpuprof_common dep::cuda ${CMAKE_DL_LIBS})

add_executable(gpuprof-probe programs/probe/main.c)
target_link_libraries(gpuprof-probe PRIVATE gpuprof_gpu)
gpuprof_place(gpuprof-probe ${GPUPROF_PRIVATE_DIR})
