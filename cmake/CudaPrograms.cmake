# For the folders that build CUDA programs: the samples, the GPU tests and the benchmarks. Including
# this file enables CUDA there, and sets GPUPROF_HAVE_NVCC, if such programs are wanted and possible.
if(NOT GPUPROF_SAMPLES OR NOT GPUPROF_HAVE_CUDA)
  return()
endif()
# Not the one under targets/, which in conda is a link that cannot find its headers.
string(REGEX REPLACE "(/targets/[^/]+)?/include$" "/bin" toolkit_programs "${CUDA_INCLUDE_DIR}")
find_program(GPUPROF_NVCC nvcc HINTS "${toolkit_programs}")
if(NOT GPUPROF_NVCC)
  return()
endif()
set(GPUPROF_HAVE_NVCC ON)
set(CMAKE_CUDA_COMPILER "${GPUPROF_NVCC}" CACHE FILEPATH "The CUDA compiler")
# Machine code for Hopper, and PTX that the driver compiles for any card from Turing on.
set(CMAKE_CUDA_ARCHITECTURES 90-real 75-virtual CACHE STRING "GPUs to build the samples for")
enable_language(CUDA)

# gpuprof_cuda_program(TARGET NAME SOURCE...) makes the program NAME, with host and device lines.
function(gpuprof_cuda_program target name)
  add_executable(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} CUDA_STANDARD 17)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(${target} PRIVATE -g -lineinfo -Xcompiler=-Wall
    $<$<BOOL:${GPUPROF_WERROR}>:-Werror=all-warnings>)
  target_link_options(${target} PRIVATE LINKER:--compress-debug-sections=zlib)
endfunction()
