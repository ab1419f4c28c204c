find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME docs.examples COMMAND Python3::Interpreter
    "${CMAKE_CURRENT_SOURCE_DIR}/test_examples.py" $<TARGET_FILE_DIR:gpuprof>)
endif()
