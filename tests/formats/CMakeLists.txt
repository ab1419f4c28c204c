gpuprof_unit_tests(test_support)

add_test(NAME formats.format_1
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/format_1.sh" $<TARGET_FILE:gpuprof>)
