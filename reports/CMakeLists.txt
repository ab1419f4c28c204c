gpuprof_library(gpuprof_reports gpuprof_analyzer dep::jansson dep::zlib)
include("${CMAKE_CURRENT_SOURCE_DIR}/html/Page.cmake" OPTIONAL)
