gpuprof_unit_tests(test_support gpuprof_cli)
get_directory_property(tests BUILDSYSTEM_TARGETS)
foreach(test IN LISTS tests)
  add_dependencies(${test} gpuprof)
endforeach()

add_test(NAME cli.manual
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/manual.sh" "${PROJECT_BINARY_DIR}/share")
