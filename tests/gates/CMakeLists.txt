add_library(gates_support STATIC support.c)
target_link_libraries(gates_support PUBLIC test_support)
add_dependencies(gates_support gpuprof)
gpuprof_unit_tests(gates_support)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME gates.corpus COMMAND Python3::Interpreter -B evaluate.py --verbose
  --gpuprof $<TARGET_FILE:gpuprof> corpus.tar.xz WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/bench/gates")

# To fuzz the readers of rules and baselines:
#   CC=clang CFLAGS=-fsanitize=fuzzer-no-link cmake -B build-fuzz -DGPUPROF_SANITIZE=ON
#   cmake --build build-fuzz --target fuzz_rules fuzz_baseline && cd build-fuzz
#   mkdir rules baselines
#   cp ../tests/gates/fixtures/*.ini rules && cp ../tests/gates/fixtures/*.json baselines
#   tests/gates/fuzz_rules -max_total_time=60 rules
#   tests/gates/fuzz_baseline -max_total_time=60 baselines
foreach(reader rules baseline)
  add_executable(fuzz_${reader} EXCLUDE_FROM_ALL fuzz/${reader}.c)
  target_compile_definitions(fuzz_${reader} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(fuzz_${reader} PRIVATE gpuprof_reports)
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
endforeach()
