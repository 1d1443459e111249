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
