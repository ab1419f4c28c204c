add_executable(spoolgen spoolgen.c)
target_link_libraries(spoolgen PRIVATE gpuprof_common)

if(GPUPROF_HAVE_CUDA)
  add_library(floor MODULE floor.c)
  target_link_libraries(floor PRIVATE gpuprof_gpu)
endif()

include(CudaPrograms)
if(GPUPROF_HAVE_NVCC)
  gpuprof_cuda_program(workloads workloads workloads.cu)
  target_link_libraries(workloads PRIVATE Threads::Threads)
endif()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  get_filename_component(folder "${folder}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
