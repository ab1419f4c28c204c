add_library(findings_script STATIC script.c)
target_link_libraries(findings_script PUBLIC test_support)
gpuprof_unit_tests(findings_script)
add_dependencies(findings.fixtures gpuprof)
