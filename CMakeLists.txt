cmake_minimum_required(VERSION 3.20)
project(metrolane VERSION 0.1.0 LANGUAGES C)

option(METRO_TESTS "Build the tests" ON)
option(METRO_FUZZ "Build tests/fuzz with libFuzzer, which needs Clang" OFF)
option(METRO_WERROR "Treat warnings as errors" OFF)
set(METRO_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
set(CMAKE_C_FLAGS_SANITIZED "-O1 -g1")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_ENABLE_EXPORTS ON) # A user's C file may call the metro_ functions of the program.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -fno-math-errno)
add_compile_definitions(_DEFAULT_SOURCE _XOPEN_SOURCE=700 METRO_VERSION="${PROJECT_VERSION}")
include_directories(include)
if(METRO_WERROR)
  add_compile_options(-Werror)
endif()
if(METRO_SANITIZE)
  add_compile_options(-fsanitize=${METRO_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${METRO_SANITIZE})
  add_compile_definitions(METRO_SANITIZE="${METRO_SANITIZE}") # Models are built with them too.
endif()

foreach(header sleef.h Random123/philox.h yajl/yajl_parse.h csv.h xxhash.h utf8proc.h
               suitesparse/amd.h)
  string(MAKE_C_IDENTIFIER "FOLDER_OF_${header}" folder)
  find_path(${folder} ${header})
  if(NOT ${folder})
    message(FATAL_ERROR "<${header}> is missing. On Debian or Ubuntu, `make deps` installs the "
                        "libraries; docs/building.md lists them.")
  endif()
  include_directories(SYSTEM "${${folder}}")
endforeach()
find_package(Threads REQUIRED)

# The static reference LAPACK adds least to start-up, and starts no threads. Any other will do.
find_library(LAPACK_LIBRARY NAMES liblapack_pic.a lapack REQUIRED)
find_library(BLAS_LIBRARY NAMES blas/libblas.a blas REQUIRED)
find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc REQUIRED)
find_library(AMD_LIBRARY NAMES libamd.a amd REQUIRED)
find_library(SUITESPARSE_LIBRARY NAMES libsuitesparseconfig.a suitesparseconfig REQUIRED)
set(built_in liblapack_pic.a:libblas.a:libutf8proc.a:libamd.a:libsuitesparseconfig.a)
add_link_options(LINKER:--as-needed,--build-id,--exclude-libs,${built_in})
set(METRO_LIBRARIES sleef yajl csv "${UTF8PROC_LIBRARY}" "${LAPACK_LIBRARY}" "${BLAS_LIBRARY}"
    "${AMD_LIBRARY}" "${SUITESPARSE_LIBRARY}" m Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS src/*_simd.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER sources EXCLUDE REGEX "_simd\\.c$|/src/cli/(mpi/)?[^/]*$")
include(cmake/embedded_text.cmake)
embed_text(embedded_public_header include/metrolane.h)

file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS src/*.[ch] src/*.stan include/*.h)
set(fingerprint "${PROJECT_BINARY_DIR}/embedded/fingerprint.c")
add_custom_command(
  OUTPUT "${fingerprint}"
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DOUTPUT=${fingerprint}"
          "-DCOMPILER=${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION} ${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_BUILD_TYPE} ${CMAKE_C_FLAGS} ${METRO_SANITIZE}"
          -P "${PROJECT_SOURCE_DIR}/cmake/fingerprint.cmake"
  DEPENDS ${all_sources}
  VERBATIM)
list(APPEND EMBEDDED_SOURCES "${fingerprint}")

add_library(metro_objects OBJECT ${sources} ${EMBEDDED_SOURCES})
target_include_directories(metro_objects PRIVATE src)
set(objects $<TARGET_OBJECTS:metro_objects>)

# Each *_simd.c file is built once for each level that src/lanes/lanes.h lists.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(METRO_LEVELS scalar sse2 avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(METRO_LEVELS scalar neon)
else()
  set(METRO_LEVELS scalar)
endif()
file(READ src/lanes/lanes.h lanes_header)
function(add_level_objects name level)
  string(REGEX MATCH "X\\(${level}, ([0-9]), \"([^\"]*)\"" row "${lanes_header}")
  separate_arguments(flags UNIX_COMMAND "${CMAKE_MATCH_2}")
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_compile_definitions(${name} PRIVATE METRO_LEVEL=${level} METRO_WIDTH=${CMAKE_MATCH_1})
  target_compile_options(${name} PRIVATE ${flags} -ffp-contract=fast)
endfunction()
if(simd_sources)
  foreach(level IN LISTS METRO_LEVELS)
    add_level_objects(metro_${level} ${level} ${simd_sources})
    list(APPEND objects $<TARGET_OBJECTS:metro_${level}>)
  endforeach()
endif()

add_library(metrolane_static STATIC ${objects})
add_library(metrolane_shared SHARED ${objects})
set_target_properties(metrolane_static PROPERTIES OUTPUT_NAME metrolane_internal) # For the tests.
set_target_properties(metrolane_shared PROPERTIES OUTPUT_NAME metrolane)
target_link_libraries(metrolane_static PUBLIC ${METRO_LIBRARIES})
target_link_libraries(metrolane_shared PRIVATE ${METRO_LIBRARIES})

if(cli_sources)
  add_executable(metrolane ${cli_sources} ${objects})
  target_link_libraries(metrolane PRIVATE ${METRO_LIBRARIES})
endif()

if(NOT SKBUILD)
  include(cmake/mpi.cmake)
endif()

foreach(program time_gradient jump_distance growth_api)
  add_executable(${program} EXCLUDE_FROM_ALL bench/${program}.c)
  target_include_directories(${program} PRIVATE src)
  target_link_libraries(${program} PRIVATE metrolane_static)
endforeach()
target_sources(growth_api PRIVATE bench/growth_target.c)

include(cmake/notices.cmake)
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()
if(SKBUILD OR (METRO_TESTS AND NOT CMAKE_CROSSCOMPILING))
  include(cmake/python.cmake)
endif()

if(METRO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(METRO_TESTS OR METRO_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
