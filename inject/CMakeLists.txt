if(NOT GPUPROF_HAVE_CUDA)
  return()
endif()

# All but the entry points.
gpuprof_library(gpuprof_recorder gpuprof_gpu dep::iberty Threads::Threads)
get_target_property(sources gpuprof_recorder SOURCES)
set(entry_points entry.c endings.c nvtx.c rivals.c unloading.c)
list(REMOVE_ITEM sources ${entry_points})
set_target_properties(gpuprof_recorder PROPERTIES SOURCES "${sources}")

add_library(gpuprof_inject SHARED ${entry_points})
target_link_libraries(gpuprof_inject PRIVATE gpuprof_recorder)
target_link_options(gpuprof_inject PRIVATE -static-libgcc
  "LINKER:--exclude-libs,ALL,--as-needed,-z,defs,-z,now,-z,nodelete")
# A launch passes through a dozen files, with cold caches: joined, they touch fewer pages.
set_target_properties(gpuprof_recorder gpuprof_inject PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
gpuprof_place(gpuprof_inject ${GPUPROF_PRIVATE_DIR})

# The library loads its own copy of libunwind, since Debian's archive cannot be linked into it.
find_library(UNWIND_LIBRARY libunwind.so.8 REQUIRED)
file(REAL_PATH "${UNWIND_LIBRARY}" unwind)
configure_file("${unwind}" "${PROJECT_BINARY_DIR}/${GPUPROF_PRIVATE_DIR}/libunwind.so.8" COPYONLY)
install(FILES "${unwind}" DESTINATION ${GPUPROF_PRIVATE_DIR} RENAME libunwind.so.8)
