find_package(GTest)
if(NOT TARGET GTest::gmock)
    message(FATAL_ERROR "The tests need GoogleTest. Install libgmock-dev, or set -DBUILD_TESTING=OFF.")
endif()
include(GoogleTest)

# Tests reuse short names from file to file, so they share a precompiled header instead.
set(CMAKE_UNITY_BUILD OFF)

add_library(test_support STATIC
    support/clips.cpp support/codec.cpp support/footage.cpp support/picture.cpp support/test_device.cpp)
target_link_libraries(test_support PUBLIC isp GTest::gmock GTest::gtest_main)
target_compile_definitions(test_support PUBLIC
    UNGRAIN_SOURCE_DIR="${PROJECT_SOURCE_DIR}" UNGRAIN_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
# GLib asks for this flag, and the precompiled header must be built with the same.
target_compile_options(test_support PUBLIC -pthread)

add_library(test_header OBJECT support/precompiled.cpp)
target_link_libraries(test_header PRIVATE test_support)
# Optimising GoogleTest's macros costs far more time than it saves.
target_compile_options(test_header PRIVATE -O0)
target_precompile_headers(test_header PRIVATE
    <algorithm> <filesystem> <fstream> <future> <random> <thread> <fmt/format.h> <gmock/gmock.h>)

# ungrain_test(NAME SOURCES file... [LIBRARIES library...])
function(ungrain_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_executable(${name} ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE test_support ${arg_LIBRARIES})
    target_compile_options(${name} PRIVATE -O0)
    target_precompile_headers(${name} REUSE_FROM test_header)
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
        PROPERTIES TIMEOUT 600)
endfunction()

add_subdirectory(base)
add_subdirectory(contract)
add_subdirectory(fuzz)
add_subdirectory(install)
add_subdirectory(kernels)
add_subdirectory(library)
add_subdirectory(media)
add_subdirectory(settings)
add_subdirectory(shim)
add_subdirectory(tools)
if(UNGRAIN_TUNE)
    add_subdirectory(tune)
endif()
if(UNGRAIN_DAEMON)
    add_subdirectory(daemon)
endif()
if(UNGRAIN_DAEMON AND UNGRAIN_GSTREAMER)
    add_subdirectory(stream)
endif()
