file(GLOB references CONFIGURE_DEPENDS reference/*.cpp)
add_library(kernel_references STATIC ${references})
target_link_libraries(kernel_references PUBLIC isp)
# They are slow by design, so they are optimised in every build.
target_compile_options(kernel_references PRIVATE -O2)

ungrain_test(kernel_tests
    SOURCES chain_test.cpp convert_test.cpp every_stage_test.cpp field_test.cpp harness.cpp history_test.cpp
        motion_test.cpp noise_test.cpp pattern_clip.cpp presets_test.cpp sigma_test.cpp spatial_test.cpp
        temporal_test.cpp defects_test.cpp geometry_test.cpp tone_test.cpp
    LIBRARIES kernel_references settings)
