# Writes to OUTPUT a C string that stands for the library's sources and for COMPILER. A checkpoint
# can be taken up whole only by a build with the same one.
set(hashes "${COMPILER}")
file(GLOB_RECURSE inputs "${ROOT}/src/*.[ch]" "${ROOT}/src/*.stan" "${ROOT}/include/*.h")
list(FILTER inputs EXCLUDE REGEX "/src/(cli|cli/mpi|report)/[^/]*$")
foreach(input IN LISTS inputs)
  file(MD5 "${input}" hash)
  string(APPEND hashes "${hash}")
endforeach()
string(MD5 hash "${hashes}")
file(WRITE "${OUTPUT}" "const char build_fingerprint[] = \"${hash}\";\n")
