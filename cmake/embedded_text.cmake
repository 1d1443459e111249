# Text that the library carries inside it. Appends a source file to EMBEDDED_SOURCES.
function(embed_text name)
  set(output "${PROJECT_BINARY_DIR}/embedded/${name}.c")
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/" OUTPUT_VARIABLE inputs)
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DNAME=${name}" "-DOUTPUT=${output}" "-DINPUTS=${inputs}" -P
            "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
    DEPENDS ${inputs} "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
    VERBATIM)
  set(EMBEDDED_SOURCES ${EMBEDDED_SOURCES} "${output}" PARENT_SCOPE)
endfunction()

embed_text(frame_header src/runtime/frame.h)
embed_text(vec_header src/lanes/vec.h src/lanes/exp_log.h)
embed_text(log_product_header src/runtime/log_product.h)
embed_text(gamma_header src/runtime/fits/gamma.h src/runtime/gamma_series.h)
embed_text(normal_header src/runtime/fits/normal.h src/runtime/normal_series.h)
embed_text(sine_header src/runtime/fits/sine.h src/runtime/sine.h)
file(GLOB library_files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" src/stan/library/*.stan)
embed_text(stan_library ${library_files})

embed_text(report_page src/report/page/page.html)
embed_text(report_style src/report/page/style.css)
set(report_scripts axes drawing data variables corner intervals warmup main) # One module.
list(TRANSFORM report_scripts REPLACE "(.+)" "src/report/page/\\1.js")
embed_text(report_script ${report_scripts})
