add_library(fake_encoder MODULE fake_encoder.cpp)
target_link_libraries(fake_encoder PRIVATE PkgConfig::rtsp fmt::fmt)
# GStreamer's plugin scanner, which loads it, has no sanitizer.
target_compile_options(fake_encoder PRIVATE -fno-sanitize=all)
target_link_options(fake_encoder PRIVATE -fno-sanitize=all)
set_target_properties(fake_encoder PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stream/plugins)

# Debian's own Python is the one that has OpenCV. GLib, fontconfig and x265 leave a few blocks that cannot be told
# from ours, so `tools/dev stream soak` looks for leaks instead.
foreach(name encoder_test gstreamer_test recipes_test rtsp_test video_test)
    add_test(NAME stream.${name} COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py)
    set_tests_properties(stream.${name} PROPERTIES TIMEOUT 900
        ENVIRONMENT "UNGRAIN_BUILD_DIR=${PROJECT_BINARY_DIR};ASAN_OPTIONS=detect_leaks=0")
endforeach()
