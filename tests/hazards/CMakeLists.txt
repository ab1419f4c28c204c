# What the library reads from cubins, against nvcc's output for each generation of GPU.
include(CudaPrograms)
if(NOT GPUPROF_HAVE_NVCC)
  return()
endif()

function(polling_cubin name)
  add_custom_command(OUTPUT ${name}.cubin DEPENDS polling.cu
    COMMAND "${GPUPROF_NVCC}" -cubin -std=c++17 ${ARGN} -o ${name}.cubin
      "${CMAKE_CURRENT_SOURCE_DIR}/polling.cu")
  set(cubins ${cubins} ${name}.cubin PARENT_SCOPE)
endfunction()

execute_process(COMMAND "${GPUPROF_NVCC}" --list-gpu-code OUTPUT_VARIABLE known)
string(REGEX MATCHALL "sm_(75|80|89|90|100|120)" architectures "${known}")
foreach(architecture IN LISTS architectures)
  polling_cubin(${architecture} -arch=${architecture})
endforeach()
polling_cubin(separate -arch=sm_90 -rdc=true)
polling_cubin(debug -arch=sm_90 -G)
add_custom_target(polling_cubins DEPENDS ${cubins})

gpuprof_unit_tests(test_support)
target_sources(hazards.polling PRIVATE
  "${PROJECT_SOURCE_DIR}/inject/cubin.c" "${PROJECT_SOURCE_DIR}/inject/polling.c")
add_dependencies(hazards.polling polling_cubins)
