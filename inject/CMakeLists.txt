if(NOT GPUPROF_HAVE_CUDA)
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(gpuprof_inject SHARED ${sources})
target_link_libraries(gpuprof_inject PRIVATE gpuprof_gpu dep::iberty Threads::Threads)
target_link_options(gpuprof_inject PRIVATE -static-libgcc
  "LINKER:--exclude-libs,ALL,--as-needed,-z,defs,-z,now,-z,nodelete")
# A launch passes through a dozen files, with cold caches: joined, they touch fewer pages.
set_target_properties(gpuprof_inject PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
target_compile_options(gpuprof_inject PRIVATE -fno-plt)
gpuprof_place(gpuprof_inject ${GPUPROF_PRIVATE_DIR})

# The library loads its own copy of libunwind, since Debian's archive cannot be linked into it.
find_library(UNWIND_LIBRARY libunwind.so.8 REQUIRED)
file(REAL_PATH "${UNWIND_LIBRARY}" unwind)
configure_file("${unwind}" "${PROJECT_BINARY_DIR}/${GPUPROF_PRIVATE_DIR}/libunwind.so.8" COPYONLY)
install(FILES "${unwind}" DESTINATION ${GPUPROF_PRIVATE_DIR} RENAME libunwind.so.8)
