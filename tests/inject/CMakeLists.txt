# The library's caches, against what they stand in for.
if(NOT GPUPROF_HAVE_CUDA)
  return()
endif()

gpuprof_unit_tests(test_support gpuprof_gpu)
target_sources(inject.trails PRIVATE
  "${PROJECT_SOURCE_DIR}/inject/trail.c" "${PROJECT_SOURCE_DIR}/inject/trail_cache.c")
target_sources(inject.recent PRIVATE "${PROJECT_SOURCE_DIR}/inject/recent.c")
