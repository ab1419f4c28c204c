# Embeds the page in gpuprof_reports as `html_page_head`, all of the file that comes before the data.
# Each module stays a module: it travels as text, and loader.js maps its name to it.
set(page_dir "${CMAKE_CURRENT_LIST_DIR}")
set(page_parts "")

# Appends FILE... to the page, between two pieces of markup.
function(page_append before after)
  foreach(markup before after)
    string(MD5 name "${${markup}}")
    set(${markup}_file "${CMAKE_CURRENT_BINARY_DIR}/page/${name}.html")
    file(CONFIGURE OUTPUT "${${markup}_file}" CONTENT "${${markup}}\n" @ONLY)
  endforeach()
  set(page_parts ${page_parts} "${before_file}" ${ARGN} "${after_file}" PARENT_SCOPE)
endfunction()

file(GLOB page_styles CONFIGURE_DEPENDS "${page_dir}/styles/*.css")
file(GLOB_RECURSE page_modules CONFIGURE_DEPENDS RELATIVE "${page_dir}" "${page_dir}/page/*.js")

list(APPEND page_parts "${page_dir}/head.html")
page_append("<!-- The charts use uPlot." "-->" "${page_dir}/vendor/uPlot.LICENSE")
page_append("<style>" "</style>" "${page_dir}/vendor/uPlot.min.css" ${page_styles})
page_append("<script>" "</script>" "${page_dir}/vendor/uPlot.iife.min.js" "${page_dir}/loader.js")
foreach(module IN LISTS page_modules)
  page_append("<script type=\"text/plain\" data-module=\"${module}\">" "</script>"
    "${page_dir}/${module}")
endforeach()
list(APPEND page_parts "${page_dir}/body.html")

gpuprof_embed(gpuprof_reports html_page_head ${page_parts})
target_link_libraries(gpuprof_reports PUBLIC dep::zlib resolv)
