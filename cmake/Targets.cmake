# The build tree has the layout of an installed one: bin/gpuprof finds the rest in ../lib/gpuprof.
set(GPUPROF_PRIVATE_DIR lib/gpuprof)

# What every C target of the project links, for its flags.
add_library(gpuprof_options INTERFACE)
target_include_directories(gpuprof_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(gpuprof_options INTERFACE _GNU_SOURCE
  GPUPROF_VERSION="${PROJECT_VERSION}" GPUPROF_PRIVATE_DIR="${GPUPROF_PRIVATE_DIR}")
target_compile_options(gpuprof_options INTERFACE
  -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers
  $<$<BOOL:${GPUPROF_WERROR}>:-Werror>)
if(GPUPROF_SANITIZE)
  target_compile_options(gpuprof_options INTERFACE
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(gpuprof_options INTERFACE -fsanitize=address,undefined)
endif()

# gpuprof_library(NAME DEPENDENCY...) makes a static library of the C files under this folder,
# apart from those under programs/.
function(gpuprof_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
  list(FILTER sources EXCLUDE REGEX "^programs/")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC gpuprof_options ${ARGN})
endfunction()

# gpuprof_place(TARGET DIRECTORY [INSTALL OPTION...]) builds and installs a target there.
function(gpuprof_place target directory)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${directory}"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${directory}")
  install(TARGETS ${target} DESTINATION "${directory}" ${ARGN})
endfunction()

# gpuprof_unit_tests(DEPENDENCY...) makes one cmocka program and test of each test_*.c here.
function(gpuprof_unit_tests)
  get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  file(GLOB sources CONFIGURE_DEPENDS test_*.c)
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    string(REGEX REPLACE "^test_" "${folder}." name "${name}")
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE gpuprof_options cmocka ${ARGN})
    target_compile_definitions(${name} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}"
      BINARY_DIR="${PROJECT_BINARY_DIR}")
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endfunction()
