add_library(fake_encoder MODULE fake_encoder.cpp)
target_link_libraries(fake_encoder PRIVATE PkgConfig::rtsp fmt::fmt)
set_target_properties(fake_encoder PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stream/plugins)

# Debian's own Python is the one that has OpenCV.
foreach(name encoder_test gstreamer_test recipes_test rtsp_test video_test)
    add_test(NAME stream.${name} COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py)
    set_tests_properties(stream.${name} PROPERTIES ENVIRONMENT UNGRAIN_BUILD_DIR=${PROJECT_BINARY_DIR} TIMEOUT 900)
endforeach()
