ungrain_test(daemon_test
    SOURCES fifo_sink_test.cpp file_sink_test.cpp file_source_test.cpp notify_test.cpp program_test.cpp
    LIBRARIES daemon_core)
add_dependencies(daemon_test ungraind ungrain)

ungrain_test(mjpeg_program_test SOURCES mjpeg_program_test.cpp LIBRARIES media)
add_dependencies(mjpeg_program_test ungraind ungrain ungrainctl)

ungrain_test(start_test SOURCES start_test.cpp)
add_dependencies(start_test ungraind ungrain)

# On its own, since it replaces operator new.
ungrain_test(allocation_test SOURCES allocation_test.cpp LIBRARIES daemon_core settings)

# On its own, since it replaces ioctl().
ungrain_test(drm_test SOURCES drm_test.cpp fake_card.cpp LIBRARIES daemon_core)

ungrain_test(display_test SOURCES xrgb_test.cpp LIBRARIES daemon_core)

ungrain_test(recovery_test
    SOURCES camera_retry_test.cpp display_mode_test.cpp display_sink_test.cpp watched_feed_test.cpp
    LIBRARIES daemon_core)

ungrain_test(camera_test
    SOURCES camera_choice_test.cpp camera_controls_test.cpp camera_layout_test.cpp camera_sensor_test.cpp
        v4l2_test.cpp
    LIBRARIES daemon_core)

ungrain_test(control_test
    SOURCES control_request_test.cpp control_server_test.cpp ungrainctl_test.cpp
        ${PROJECT_SOURCE_DIR}/tools/common/connection.cpp ${PROJECT_SOURCE_DIR}/tools/ungrainctl/prometheus.cpp
    LIBRARIES daemon_core nlohmann_json::nlohmann_json)
add_dependencies(control_test ungrainctl)

ungrain_test(service_test
    SOURCES pipeline_test.cpp rates_test.cpp service_rig.cpp soak_test.cpp steering_test.cpp
    LIBRARIES daemon_core)

ungrain_test(overlap_test SOURCES overlap_test.cpp LIBRARIES daemon_core OpenCL::OpenCL)

ungrain_test(record_test SOURCES deletion_test.cpp files_program_test.cpp record_program_test.cpp tap_test.cpp
    LIBRARIES daemon_core nlohmann_json::nlohmann_json)
add_dependencies(record_test ungraind ungrain ungrainctl)
