# The real gpuprof and the real library, through the test double. With GPUPROF_PREFIX set in the
# environment, the tests use the tree installed there instead of this build.
if(NOT GPUPROF_HAVE_CUDA)
  return()
endif()
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

file(GLOB sources CONFIGURE_DEPENDS app/*.c)
add_executable(e2e_app ${sources})
target_link_libraries(e2e_app PRIVATE double_driver)
# Each call keeps a line and a frame of its own.
target_compile_options(e2e_app PRIVATE -g -O0)
set_target_properties(e2e_app PROPERTIES OUTPUT_NAME app ENABLE_EXPORTS ON)

add_library(rival MODULE rival.c)
target_link_libraries(rival PRIVATE double_cupti)
add_dependencies(e2e_app rival)
target_compile_definitions(e2e_app PRIVATE RIVAL_LIBRARY="$<TARGET_FILE:rival>")

foreach(name plugin_a plugin_b)
  add_library(${name} MODULE plugin.c)
  target_link_libraries(${name} PRIVATE gpuprof_options)
  target_compile_definitions(${name} PRIVATE PLUGIN=${name})
  target_compile_options(${name} PRIVATE -g -O1 -fomit-frame-pointer -fno-sanitize=all)
  add_dependencies(e2e_app ${name})
endforeach()
target_compile_definitions(plugin_a PRIVATE FRAME_BYTES=256)
target_compile_definitions(plugin_b PRIVATE FRAME_BYTES=512)
target_compile_definitions(e2e_app PRIVATE PLUGIN_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite IN LISTS suites)
  get_filename_component(module "${suite}" NAME_WE)
  string(REGEX REPLACE "^test_" "e2e." name "${module}")
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${module}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 LABELS e2e
    ENVIRONMENT "GPUPROF_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
