gpuprof_unit_tests(test_support gpuprof_cli)
get_directory_property(tests BUILDSYSTEM_TARGETS)
foreach(test IN LISTS tests)
  add_dependencies(${test} gpuprof)
endforeach()

add_library(signal_at_rename MODULE signal_at_rename.c)
add_dependencies(cli.signals signal_at_rename)
target_compile_definitions(cli.signals PRIVATE SIGNAL_AT_RENAME="$<TARGET_FILE:signal_at_rename>")

add_test(NAME cli.manual
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/manual.sh" "${PROJECT_BINARY_DIR}/share")
