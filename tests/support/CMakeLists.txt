gpuprof_library(test_support gpuprof_reports gpuprof_collector cmocka)
target_compile_definitions(test_support PRIVATE GPUPROF_PROGRAM="${PROJECT_BINARY_DIR}/bin/gpuprof")
