add_library(gates_support STATIC support.c)
target_link_libraries(gates_support PUBLIC test_support)
add_dependencies(gates_support gpuprof)
gpuprof_unit_tests(gates_support)

# Configure with CC=clang CFLAGS=-fsanitize=fuzzer-no-link -DGPUPROF_SANITIZE=ON, copy the rules or
# the baseline of fixtures/ into a folder, and run `fuzz_rules FOLDER` or `fuzz_baseline FOLDER`.
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  foreach(reader rules baseline)
    add_executable(fuzz_${reader} EXCLUDE_FROM_ALL fuzz/${reader}.c)
    target_compile_definitions(fuzz_${reader} PRIVATE
      SOUND_BASELINE="${CMAKE_CURRENT_SOURCE_DIR}/fixtures/baseline-1.json")
    target_link_libraries(fuzz_${reader} PRIVATE gpuprof_reports)
    target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
