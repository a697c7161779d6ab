add_library(ungrain_objects OBJECT
    commands/autotune.cpp
    commands/bench.cpp
    commands/calibrate.cpp
    commands/check.cpp
    commands/compare.cpp
    commands/pattern.cpp
    commands/probe.cpp
    commands/replay.cpp
    clip_output.cpp
    main.cpp
    options.cpp
    picture_reader.cpp
    progress.cpp
    recorded_setup.cpp
)
target_link_libraries(ungrain_objects PRIVATE
    autotune bench calibration tool_common out_of_memory
    settings
    CLI11::CLI11 Threads::Threads)
if(UNGRAIN_TUNE)
    target_sources(ungrain_objects PRIVATE commands/tune.cpp)
    target_link_libraries(ungrain_objects PRIVATE tune_server)
else()
    target_sources(ungrain_objects PRIVATE commands/tune_absent.cpp)
endif()
add_executable(ungrain)
target_link_libraries(ungrain PRIVATE ungrain_objects)
ungrain_off_the_hot_path(ungrain_objects)
