file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(gpuprof-manual ${sources})
target_link_libraries(gpuprof-manual PRIVATE gpuprof_cli)

# Generates PATH in the build tree, and installs it at the same place.
function(gpuprof_generate product path)
  get_filename_component(directory "${path}" DIRECTORY)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${directory}")
  add_custom_command(OUTPUT "${PROJECT_BINARY_DIR}/${path}"
    COMMAND gpuprof-manual ${product} > "${PROJECT_BINARY_DIR}/${path}"
    DEPENDS gpuprof-manual VERBATIM)
  add_custom_target(manual-${product} ALL DEPENDS "${PROJECT_BINARY_DIR}/${path}")
  install(FILES "${PROJECT_BINARY_DIR}/${path}" DESTINATION "${directory}")
endfunction()

gpuprof_generate(man share/man/man1/gpuprof.1)
gpuprof_generate(bash share/bash-completion/completions/gpuprof)
gpuprof_generate(zsh share/zsh/vendor-completions/_gpuprof)

add_custom_target(update-docs)
foreach(page commands reports)
  set(update "${CMAKE_COMMAND}" "-DGENERATOR=$<TARGET_FILE:gpuprof-manual>"
    "-DPAGE=${PROJECT_SOURCE_DIR}/docs/${page}.md")
  set(script -P "${CMAKE_CURRENT_SOURCE_DIR}/UpdatePage.cmake")
  add_custom_command(TARGET update-docs POST_BUILD COMMAND ${update} ${script} VERBATIM)
  add_test(NAME docs.${page}_is_current COMMAND ${update} -DCHECK=ON ${script})
endforeach()
add_dependencies(update-docs gpuprof-manual)
