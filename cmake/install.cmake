# What `cmake --install` gives.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# An archive of plain objects would show every internal name to the user's linker. So the installed
# one is a single object, with any static libraries inside it, in which only metro_ names are global.
set(absorbed ${METRO_LIBRARIES})
set(needed ${METRO_LIBRARIES})
list(FILTER absorbed INCLUDE REGEX "\\.a$")
list(FILTER needed EXCLUDE REGEX "\\.a$")
list(TRANSFORM needed REPLACE "Threads::Threads" pthread)
set(sealed "${PROJECT_BINARY_DIR}/metrolane.o")
add_custom_command(
  OUTPUT "${sealed}"
  COMMAND "${CMAKE_LINKER}" -r -o "${sealed}" --whole-archive "$<TARGET_FILE:metrolane_static>"
          --no-whole-archive ${absorbed}
  COMMAND "${CMAKE_OBJCOPY}" --wildcard "--keep-global-symbol=metro_*" "${sealed}"
  COMMAND "${CMAKE_OBJCOPY}" --localize-hidden "${sealed}"
  DEPENDS metrolane_static
  VERBATIM)
add_library(metrolane_sealed STATIC "${sealed}")
target_link_libraries(metrolane_sealed INTERFACE ${needed})
set_target_properties(metrolane_sealed PROPERTIES OUTPUT_NAME metrolane EXPORT_NAME static
                                                  LINKER_LANGUAGE C)
set_target_properties(metrolane_shared PROPERTIES EXPORT_NAME metrolane VERSION ${PROJECT_VERSION}
                                                  SOVERSION ${PROJECT_VERSION_MAJOR})

set(package_files "${CMAKE_INSTALL_LIBDIR}/cmake/metrolane")
install(TARGETS metrolane)
install(TARGETS metrolane_shared metrolane_sealed EXPORT metrolane
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT metrolane NAMESPACE metrolane:: FILE metrolane-config.cmake
        DESTINATION "${package_files}")
write_basic_package_version_file(metrolane-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/metrolane-config-version.cmake" DESTINATION "${package_files}")
install(FILES include/metrolane.h TYPE INCLUDE)
install(FILES docs/metrolane.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES LICENSE TYPE DOC)
install_notices("${CMAKE_INSTALL_DOCDIR}/libraries")

# Paths are relative to the file itself, so that `--prefix` may be given when installing.
file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM needed PREPEND -l REGEX "^[^/-]")
list(JOIN needed " " private_libraries)
configure_file(cmake/metrolane.pc.in metrolane.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/metrolane.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
