# Each fuzz_NAME.c is a target. With METRO_FUZZ libFuzzer drives it; without, it replays files.
if(METRO_FUZZ)
  target_compile_options(metro_objects PRIVATE -fsanitize=fuzzer-no-link)
endif()

file(GLOB harnesses CONFIGURE_DEPENDS fuzz_*.c)
foreach(harness IN LISTS harnesses)
  get_filename_component(name "${harness}" NAME_WE)
  add_executable(${name} "${harness}" harness.c)
  target_include_directories(${name} PRIVATE . ../../src)
  target_link_libraries(${name} PRIVATE metrolane_static)
  if(METRO_FUZZ)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name} PRIVATE replay.c)
  endif()
endforeach()

foreach(name fuzz_stan fuzz_formula)
  target_sources(${name} PRIVATE mutate.c translate.c)
endforeach()

# Tracing comparisons would take two thirds of these two targets' time, and whole words serve better.
if(METRO_FUZZ)
  file(GLOB_RECURSE translator ../../src/stan/*.c ../../src/ir/*.c ../../src/base/arena.c)
  set_source_files_properties(${translator} TARGET_DIRECTORY metro_objects
                              PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
endif()
