# Installs into `folder` the licences of the libraries that a build takes in, or that a repaired
# wheel carries. Their texts are the system's own.
function(install_notices folder)
  # Each is listed by its Debian package, and then by its name elsewhere.
  foreach(names libsleef-dev/sleef librandom123-dev/random123 liblapack-dev/lapack libblas-dev/blas
                libyajl-dev/yajl libcsv-dev/libcsv libxxhash-dev/xxhash libutf8proc-dev/utf8proc
                libsuitesparse-dev/suitesparse)
    cmake_path(GET names PARENT_PATH package)
    cmake_path(GET names FILENAME library)
    file(GLOB notices "/usr/share/doc/${package}/copyright" "/usr/share/licenses/${library}/*")
    if(NOT notices)
      message(WARNING "No licence of ${library} was found. Add it before you pass this build on.")
    endif()
    foreach(notice IN LISTS notices)
      file(REAL_PATH "${notice}" notice)
      install(FILES "${notice}" DESTINATION "${folder}/${library}")
    endforeach()
  endforeach()
  # Debian's notice for libcsv only names its licence.
  install(FILES /usr/share/common-licenses/LGPL-2.1 DESTINATION "${folder}/libcsv" OPTIONAL)
endfunction()
