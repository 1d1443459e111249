# The program as it would be after CONTRIBUTING.md's recipe for a kernel: one file, and one row.
set(table "${PROJECT_SOURCE_DIR}/src/kernels/kernel.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
file(READ "${table}" header)
string(REPLACE "    /* The end. */" "    X(barker) \\\n    /* The end. */" header "${header}")
file(CONFIGURE OUTPUT kernels/kernel.h CONTENT "@header@" @ONLY)
configure_file("${PROJECT_SOURCE_DIR}/src/kernels/kernel.c" kernel.c COPYONLY)

add_executable(metrolane_with_barker barker.c "${CMAKE_CURRENT_BINARY_DIR}/kernel.c"
                                     $<TARGET_OBJECTS:metrolane>)
target_include_directories(metrolane_with_barker PRIVATE "${CMAKE_CURRENT_BINARY_DIR}" ../../src)
target_link_libraries(metrolane_with_barker PRIVATE metrolane_static)
add_dependencies(metrolane_with_barker metrolane)
