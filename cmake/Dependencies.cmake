# Libraries are linked statically, so that an installed tree runs where they are not installed.
find_package(Threads REQUIRED)

function(gpuprof_static_library name archive)
  find_library(${name}_ARCHIVE "lib${archive}.a" REQUIRED)
  add_library(dep::${name} STATIC IMPORTED)
  set_target_properties(dep::${name} PROPERTIES
    IMPORTED_LOCATION "${${name}_ARCHIVE}" INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

gpuprof_static_library(zlib z)
gpuprof_static_library(zstd zstd)
gpuprof_static_library(sframe sframe)
gpuprof_static_library(iberty iberty)
gpuprof_static_library(bfd bfd dep::iberty dep::sframe dep::zlib dep::zstd ${CMAKE_DL_LIBS})
gpuprof_static_library(sqlite sqlite3 m Threads::Threads ${CMAKE_DL_LIBS})
gpuprof_static_library(jansson jansson)
gpuprof_static_library(inih inih)

# Only CUDA's headers are needed: the driver and CUPTI are loaded at run time.
find_path(CUDA_INCLUDE_DIR cuda.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda
  PATH_SUFFIXES include targets/x86_64-linux/include)
find_path(CUPTI_INCLUDE_DIR cupti_range_profiler.h
  HINTS "${CUDA_INCLUDE_DIR}" "${CUDA_INCLUDE_DIR}/../extras/CUPTI/include")
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS "${CUDA_INCLUDE_DIR}")
if(GPUPROF_CUDA AND CUDA_INCLUDE_DIR AND CUPTI_INCLUDE_DIR AND NVTX_INCLUDE_DIR)
  set(GPUPROF_HAVE_CUDA ON)
  # cupti_profiler_host.h includes <string> before CUDA 13.1, though it is C.
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/cuda-shim/string" CONTENT "")
  add_library(dep::cuda INTERFACE IMPORTED)
  target_include_directories(dep::cuda SYSTEM INTERFACE
    "${CUDA_INCLUDE_DIR}" "${CUPTI_INCLUDE_DIR}" "${NVTX_INCLUDE_DIR}"
    "${PROJECT_BINARY_DIR}/cuda-shim")
  target_compile_definitions(dep::cuda INTERFACE GPUPROF_HAVE_CUDA)
else()
  message(NOTICE "No CUDA 12.6+ headers: building only the commands that read captures")
endif()
