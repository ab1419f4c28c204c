gpuprof_library(gpuprof_collector gpuprof_db dep::bfd Threads::Threads)
file(GLOB schema CONFIGURE_DEPENDS schema/*.sql)
gpuprof_embed(gpuprof_collector capture_schema ${schema})

if(GPUPROF_HAVE_CUDA AND EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/programs/sampler/CMakeLists.txt")
  add_subdirectory(programs/sampler)
endif()
