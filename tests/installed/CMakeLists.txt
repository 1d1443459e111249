# A project of a user's. scripts/check-installs copies it out of the tree.
cmake_minimum_required(VERSION 3.20)
project(user LANGUAGES C CXX)
find_package(metrolane 0.0 REQUIRED)
configure_file(program.c program.cpp COPYONLY)
add_executable(shared_c program.c)
add_executable(static_cpp "${PROJECT_BINARY_DIR}/program.cpp")
target_link_libraries(shared_c PRIVATE metrolane::metrolane m)
target_link_libraries(static_cpp PRIVATE metrolane::static)
