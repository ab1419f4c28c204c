add_library(collector_script STATIC script.c)
target_link_libraries(collector_script PUBLIC gpuprof_common)

add_library(collector_testing STATIC captures.c fuzz_spool.c)
target_link_libraries(collector_testing PUBLIC collector_script test_support)
target_compile_definitions(collector_testing PRIVATE SPOOLGEN="$<TARGET_FILE:spoolgen>")
target_compile_options(collector_testing INTERFACE -g)
add_dependencies(collector_testing gpuprof spoolgen)
gpuprof_unit_tests(collector_testing)

# To fuzz the spool reader:
#   CC=clang CFLAGS=-fsanitize=fuzzer-no-link cmake -B build-fuzz -DGPUPROF_SANITIZE=ON
#   cmake --build build-fuzz --target fuzz_spool spoolgen && cd build-fuzz
#   bench/spoolgen spools launches=20 kernels=2 copies=4 syncs=2 allocations=20 faults=4 ranges=4
#   tests/collector/fuzz_spool -max_total_time=60 spools
# spoolgen writes no records of --source or of the sampler: `gpuprof run --keep-spool` gives those.
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzz_spool EXCLUDE_FROM_ALL fuzz_spool.c captures.c)
  target_compile_definitions(fuzz_spool PRIVATE SPOOLGEN="")
  target_link_libraries(fuzz_spool PRIVATE test_support)
  target_link_options(fuzz_spool PRIVATE -fsanitize=fuzzer)
endif()

include(CudaPrograms)
if(GPUPROF_HAVE_NVCC AND NOT GPUPROF_SANITIZE)
  add_library(cudart_sites SHARED sites/runtime.c)
  target_link_libraries(cudart_sites PRIVATE collector_script)
  foreach(flags "-g;-O0" "-g;-O2" "-O3")
    string(REPLACE ";" "" name "collector.sites${flags}")
    add_test(NAME ${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/sites/check.sh"
      $<TARGET_FILE:gpuprof> "${GPUPROF_NVCC}" $<TARGET_FILE:cudart_sites> ${flags})
  endforeach()
endif()

if(TARGET gpuprof_inject)
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  add_test(NAME collector.run COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/run_command.py")
  set_tests_properties(collector.run PROPERTIES TIMEOUT 300
    ENVIRONMENT "GPUPROF=$<TARGET_FILE:gpuprof>;SPOOLGEN=$<TARGET_FILE:spoolgen>")
endif()
