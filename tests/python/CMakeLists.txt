# Tests the Python stack walker with each version of CPython that is installed.
file(GLOB walker CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/inject/python*.c")
add_library(python_probe SHARED probe.c ${walker})
target_link_libraries(python_probe PRIVATE gpuprof_options Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(python_probe PROPERTIES OUTPUT_NAME torch_cpu)

set(environment "PROBE=$<TARGET_FILE:python_probe>")
if(GPUPROF_SANITIZE)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libasan.so
    OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment "LD_PRELOAD=${asan}" ASAN_OPTIONS=detect_leaks=0)
endif()

file(GLOB pyenv_folders "$ENV{HOME}/.pyenv/versions/3.*/bin")
foreach(minor RANGE 9 14)
  find_program(PYTHON_3_${minor} python3.${minor} HINTS ${pyenv_folders})
  if(NOT PYTHON_3_${minor})
    continue()
  endif()
  execute_process(
    COMMAND "${PYTHON_3_${minor}}" -c "import sysconfig; print(sysconfig.get_path('include'))"
    OUTPUT_VARIABLE headers OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    continue()
  endif()
  add_test(NAME python.walker.3.${minor}
    COMMAND "${PYTHON_3_${minor}}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_walker.py")
  set_tests_properties(python.walker.3.${minor} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 120)
  if(minor MATCHES "^1[0-3]$" AND EXISTS "${headers}/Python.h")
    add_executable(python.layout.3.${minor} layout.c "${PROJECT_SOURCE_DIR}/inject/python_layout.c")
    target_include_directories(python.layout.3.${minor} SYSTEM PRIVATE "${headers}")
    target_link_libraries(python.layout.3.${minor} PRIVATE gpuprof_options cmocka)
    add_test(NAME python.layout.3.${minor} COMMAND python.layout.3.${minor})
  endif()
endforeach()
