gpuprof_library(gpuprof_common m)
