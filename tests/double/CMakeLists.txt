# The fake driver and the fake CUPTI, in folders of their own as the real ones are.
if(NOT GPUPROF_HAVE_CUDA)
  return()
endif()

file(STRINGS "${CUPTI_INCLUDE_DIR}/cupti_driver_cbid.h" names REGEX "CUPTI_DRIVER_TRACE_CBID_cu")
list(TRANSFORM names REPLACE "^.*CBID_([A-Za-z0-9_]+) *= *([0-9]+).*$" "[\\2] = \"\\1\",")
list(JOIN names "\n" names)
file(CONFIGURE OUTPUT driver_callback_names.inc CONTENT "${names}\n")

function(double_library target folder name version)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_library(${target} SHARED ${sources})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(${target} PUBLIC gpuprof_options dep::cuda Threads::Threads ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
endfunction()

double_library(double_driver driver cuda 1 ${CMAKE_DL_LIBS})
double_library(double_cupti cupti cupti 13 double_driver)
target_link_options(double_cupti PRIVATE LINKER:-z,nodelete)

# NVML comes with the driver, so it lies beside it.
double_library(double_nvml nvml nvidia-ml 1)
set_target_properties(double_nvml PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/driver")
add_dependencies(double_cupti double_nvml)
