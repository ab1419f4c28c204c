# cmake -DGENERATOR=PROGRAM -DPAGE=docs/NAME.md [-DCHECK=ON] -P UpdatePage.cmake
# replaces all that follows the page's marker line by what the generator writes for NAME.
get_filename_component(name "${PAGE}" NAME_WE)
execute_process(COMMAND "${GENERATOR}" "${name}" OUTPUT_VARIABLE generated
  COMMAND_ERROR_IS_FATAL ANY)
file(READ "${PAGE}" before)
string(REGEX REPLACE "(<!-- Generated[^\n]*\n).*" "\\1" head "${before}")
if(NOT CHECK)
  file(WRITE "${PAGE}" "${head}${generated}")
elseif(NOT before STREQUAL "${head}${generated}")
  message(FATAL_ERROR "${PAGE} is out of date: build the target update-docs")
endif()
