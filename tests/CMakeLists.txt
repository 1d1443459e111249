# Each FOLDER/test_NAME.c is a cmocka program. support/*.c is shared by all of them.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ../src)
target_link_libraries(test_support PUBLIC metrolane_static cmocka)

file(GLOB programs CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */test_*.c)
foreach(program IN LISTS programs)
  string(REGEX REPLACE "(.*)/test_(.*)\\.c" "\\1_\\2" name "${program}")
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "METROLANE_CACHE=${PROJECT_BINARY_DIR}/cache")
endforeach()

# Each example checks its own answer. They link the shared library, so they use only the public API.
file(GLOB examples CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*.c")
foreach(example IN LISTS examples)
  get_filename_component(name "${example}" NAME_WE)
  add_executable(example_${name} "${example}")
  target_link_libraries(example_${name} PRIVATE metrolane_shared m)
  add_test(NAME example_${name} COMMAND example_${name})
endforeach()

add_subdirectory(docs)

# The Makefile puts this folder first on PATH, so that models are built as the library was.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/compiler")
file(CREATE_LINK "${CMAKE_C_COMPILER}" "${PROJECT_BINARY_DIR}/compiler/cc" SYMBOLIC)

if(CMAKE_CROSSCOMPILING_EMULATOR)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/emulated/metrolane"
       CONTENT "#!/bin/sh\nexec '${emulator}' '$<TARGET_FILE:metrolane>' \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()
