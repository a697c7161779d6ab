# A project of its own, which builds against the installed library.
cmake_minimum_required(VERSION 3.22)
project(denoise LANGUAGES C)

find_package(ungrain 0.2 REQUIRED)
add_executable(denoise denoise.c)
target_link_libraries(denoise PRIVATE ungrain::ungrain)
