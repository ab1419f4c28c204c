gpuprof_unit_tests(test_support)

add_executable(edit_capture edit_capture.c)
target_link_libraries(edit_capture PRIVATE test_support)

# The browser tests need Node, Chromium and `npm ci`. Without them they fail, and say which.
file(GLOB scripts CONFIGURE_DEPENDS *.test.js)
foreach(script IN LISTS scripts)
  get_filename_component(name "${script}" NAME_WE)
  add_test(NAME html.${name} COMMAND node "${script}")
  set_tests_properties(html.${name} PROPERTIES LABELS html RESOURCE_LOCK browser TIMEOUT 600
    ENVIRONMENT "GPUPROF_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
