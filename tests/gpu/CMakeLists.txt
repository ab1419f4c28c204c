find_package(Python3 3.10 COMPONENTS Interpreter)
include(CudaPrograms)
if(NOT GPUPROF_HAVE_NVCC OR NOT Python3_FOUND)
  add_test(NAME gpu COMMAND sh -c "echo 'The GPU tests need nvcc and Python.'; exit 77")
  set_tests_properties(gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
  return()
endif()

find_package(CUDAToolkit REQUIRED)
add_custom_target(gpu_test_programs)

# The samples link the runtime statically, so these take the shared one.
function(gpu_test_program name source)
  gpuprof_cuda_program(gpu.${name} ${name} programs/${source}.cu)
  set_target_properties(gpu.${name} PROPERTIES CUDA_RUNTIME_LIBRARY Shared CUDA_ARCHITECTURES 90)
  target_link_libraries(gpu.${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${ARGN})
  add_dependencies(gpu_test_programs gpu.${name})
endfunction()

foreach(name arithmetic endings graph_memory graph_storm launches mixed_loop occupancy shapes
    source_hazards streaming waiting windows)
  gpu_test_program(${name} ${name})
endforeach()
gpu_test_program(allocators allocators CUDA::cuda_driver)
gpu_test_program(side_effects side_effects)
gpu_test_program(managed_variable side_effects)
target_compile_definitions(gpu.managed_variable PRIVATE MANAGED_VARIABLE)
gpu_test_program(launches_per_thread launches)
target_compile_options(gpu.launches_per_thread PRIVATE --default-stream=per-thread)
set_target_properties(gpu.launches_per_thread PROPERTIES CUDA_RUNTIME_LIBRARY Static)
# Small installations of the toolkit lack these libraries.
if(TARGET CUDA::nvrtc)
  gpu_test_program(driver_api driver_api CUDA::cuda_driver CUDA::nvrtc)
endif()
if(TARGET CUDA::cublas AND TARGET CUDA::cufft)
  gpu_test_program(libraries libraries CUDA::cublas CUDA::cufft)
endif()

add_test(NAME gpu COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/run.py"
  --prefix "${PROJECT_BINARY_DIR}" --results "${PROJECT_BINARY_DIR}/gpu-results")
set_tests_properties(gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON TIMEOUT 1800)
