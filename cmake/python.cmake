# The package's extension module. One build serves every CPython from 3.11 on.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
file(GLOB core_sources CONFIGURE_DEPENDS python/core/*.c)
Python_add_library(python_core MODULE ${core_sources} ${objects})
target_compile_definitions(python_core PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(python_core PRIVATE ${METRO_LIBRARIES})
set(package "${PROJECT_BINARY_DIR}/python/metrolane")
set_target_properties(python_core PROPERTIES OUTPUT_NAME _core SUFFIX .abi3.so
                                             LIBRARY_OUTPUT_DIRECTORY "${package}")

if(SKBUILD)
  install(TARGETS python_core DESTINATION metrolane)
  install(TARGETS metrolane DESTINATION "${SKBUILD_SCRIPTS_DIR}")
  install_notices("${SKBUILD_METADATA_DIR}/licenses/libraries")
else() # The tests import the package from the build folder.
  file(MAKE_DIRECTORY "${package}")
  file(GLOB modules CONFIGURE_DEPENDS python/metrolane/*.py)
  foreach(module IN LISTS modules)
    get_filename_component(name "${module}" NAME)
    file(CREATE_LINK "${module}" "${package}/${name}" SYMBOLIC)
  endforeach()
endif()
