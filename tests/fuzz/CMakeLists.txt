add_library(fuzz_targets STATIC targets.cpp)
target_link_libraries(fuzz_targets PRIVATE settings nlohmann_json::nlohmann_json)
target_compile_definitions(fuzz_targets PRIVATE UNGRAIN_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    UNGRAIN_MJPEG=$<BOOL:${UNGRAIN_MJPEG}>)
target_compile_options(fuzz_targets PRIVATE -O0)

ungrain_test(fuzz_test SOURCES targets_test.cpp LIBRARIES fuzz_targets)

# Only Clang can link it: see the fuzz preset.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
