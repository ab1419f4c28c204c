gpuprof_library(gpuprof_db gpuprof_common dep::sqlite)
