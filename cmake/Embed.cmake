# gpuprof_embed(TARGET SYMBOL FILE...) joins the files, in order, into the NUL-terminated
# `extern const char SYMBOL[]` of TARGET.
function(gpuprof_embed target symbol)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c")
  set(files "")
  set(includes "")
  foreach(file IN LISTS ARGN)
    get_filename_component(file "${file}" ABSOLUTE)
    list(APPEND files "${file}")
    string(APPEND includes "    \".incbin \\\"${file}\\\"\\n\"\n")
  endforeach()
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT
    "__asm__(\".pushsection .rodata\\n.globl ${symbol}\\n.hidden ${symbol}\\n${symbol}:\\n\"\n${includes}    \".byte 0\\n.popsection\\n\");\n")
  # A compiler cache does not see .incbin, so the object is rebuilt without one.
  add_custom_command(OUTPUT "${source}.o"
    COMMAND "${CMAKE_C_COMPILER}" -c "${source}" -o "${source}.o"
    DEPENDS "${source}" ${files} VERBATIM)
  target_sources(${target} PRIVATE "${source}.o")
endfunction()
