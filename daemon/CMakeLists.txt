find_package(PkgConfig REQUIRED)
pkg_check_modules(libcamera REQUIRED IMPORTED_TARGET libcamera)
pkg_check_modules(libdrm REQUIRED IMPORTED_TARGET libdrm>=2.4.113)
pkg_check_modules(libsystemd REQUIRED IMPORTED_TARGET libsystemd>=247)

add_library(daemon_core STATIC
    event_loop.cpp
    log.cpp
    control/client.cpp
    control/listener.cpp
    control/report.cpp
    control/server.cpp
    pipeline/pipeline.cpp
    pipeline/processor.cpp
    pipeline/profile.cpp
    service/changes.cpp
    service/late_gpu.cpp
    service/precompile.cpp
    service/rates.cpp
    service/run.cpp
    service/service.cpp
    service/service_commands.cpp
    service/supervisor.cpp
    sinks/display_sink.cpp
    sinks/drm/card.cpp
    sinks/drm/framebuffer.cpp
    sinks/drm/hotplug.cpp
    sinks/drm/output.cpp
    sinks/drm/screen.cpp
    sinks/drm/xrgb_converter.cpp
    sinks/drm_sink.cpp
    sinks/fifo.cpp
    sinks/file_sink.cpp
    sinks/output_file.cpp
    sinks/stream/gstreamer_sink.cpp
    sinks/stream/loader.cpp
    sinks/stream/rtsp_sink.cpp
    sinks/stream/stream_sink.cpp
    sinks/stream/video_sink.cpp
    sinks/taps/stream_tap.cpp
    sinks/threaded_sink.cpp
    sinks/write_back.cpp
    sources/camera/buffers.cpp
    sources/camera/failures.cpp
    sources/camera/mjpeg_decoder.cpp
    sources/camera/negotiation.cpp
    sources/camera/retrying_source.cpp
    sources/file_source.cpp
    sources/libcamera/capture.cpp
    sources/libcamera/controls.cpp
    sources/libcamera/format.cpp
    sources/libcamera_source.cpp
    sources/pattern_source.cpp
    sources/threaded_source.cpp
    sources/v4l2/capture.cpp
    sources/v4l2/controls.cpp
    sources/v4l2/format.cpp
    sources/v4l2/node.cpp
    sources/v4l2/webcam.cpp
    sources/v4l2_source.cpp
)
target_link_libraries(daemon_core
    PUBLIC settings PkgConfig::libcamera PkgConfig::libdrm Threads::Threads
    PRIVATE PkgConfig::libsystemd nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

if(UNGRAIN_GSTREAMER)
    pkg_check_modules(rtsp REQUIRED IMPORTED_TARGET GLOBAL
        gstreamer-rtsp-server-1.0>=1.20 gstreamer-app-1.0 gstreamer-video-1.0)
    add_library(streaming MODULE
        sinks/stream/gst/elements.cpp
        sinks/stream/gst/encoders.cpp
        sinks/stream/gst/feed.cpp
        sinks/stream/gst/module.cpp
        sinks/stream/gst/muxing.cpp
        sinks/stream/gst/rtsp_audience.cpp
        sinks/stream/gst/rtsp_doorman.cpp
        sinks/stream/gst/rtsp_server.cpp
    )
    target_link_libraries(streaming PRIVATE PkgConfig::rtsp fmt::fmt Threads::Threads)
    set_target_properties(streaming PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ungrain)
    ungrain_off_the_hot_path(streaming)
    add_dependencies(daemon_core streaming)
endif()

add_library(ungraind_objects OBJECT main.cpp service/probe.cpp)
target_link_libraries(ungraind_objects PRIVATE daemon_core out_of_memory CLI11::CLI11 nlohmann_json::nlohmann_json)
add_executable(ungraind)
target_link_libraries(ungraind PRIVATE ungraind_objects)
ungrain_off_the_hot_path(ungraind_objects)
