# A toolchain file: cross-builds for arm64 on Debian, and runs the tests under qemu-user.
# `make test-arm64` uses it, once scripts/arm64-libraries has filled ARM64_LIBRARIES.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARM64_LIBRARIES)

set(CMAKE_FIND_ROOT_PATH "${ARM64_LIBRARIES}")
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)

set(libraries "${ARM64_LIBRARIES}/usr/lib/aarch64-linux-gnu")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L\"${libraries}\" -Wl,-rpath-link,\"${libraries}\"")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "${CMAKE_EXE_LINKER_FLAGS_INIT}")
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu
                                  -E "LD_LIBRARY_PATH=${libraries}")
