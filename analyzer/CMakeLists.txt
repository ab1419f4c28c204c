gpuprof_library(gpuprof_analyzer gpuprof_db dep::jansson dep::inih $<TARGET_NAME_IF_EXISTS:dep::cuda>)
