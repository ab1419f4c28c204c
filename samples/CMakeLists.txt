include(CudaPrograms)
if(NOT GPUPROF_HAVE_NVCC)
  return()
endif()

add_custom_target(samples)
file(GLOB sources CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  gpuprof_cuda_program(sample.${name} ${name} "${source}")
  # They hold NVIDIA's runtime, so they are installed only by `--component samples`.
  gpuprof_place(sample.${name} ${GPUPROF_PRIVATE_DIR}/samples COMPONENT samples EXCLUDE_FROM_ALL)
  add_dependencies(samples sample.${name})
endforeach()
# PTX for older cards has no clusters, so newer cards must not be left with that.
set_target_properties(sample.cluster PROPERTIES CUDA_ARCHITECTURES 90)
