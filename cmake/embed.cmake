# Writes the files INPUTS, joined, to OUTPUT as the terminated C string NAME.
set(bytes "")
foreach(input IN LISTS INPUTS)
  file(READ "${input}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," hex "${hex}")
  string(APPEND bytes "${hex}\n")
endforeach()
file(WRITE "${OUTPUT}" "const unsigned char ${NAME}[] = {\n${bytes}0};\n")
