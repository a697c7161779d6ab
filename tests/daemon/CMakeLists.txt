ungrain_test(daemon_test
    SOURCES devices_test.cpp file_source_test.cpp pipeline_test.cpp program_test.cpp
    LIBRARIES daemon_core)
add_dependencies(daemon_test ungraind ungrain)

ungrain_test(display_test SOURCES xrgb_test.cpp LIBRARIES isp_display)
