ungrain_test(tool_test
    SOURCES bench_tune_test.cpp compare_test.cpp layouts_test.cpp replay_recording_test.cpp ungrain_test.cpp
    LIBRARIES bench media nlohmann_json::nlohmann_json PNG::PNG)
add_dependencies(tool_test ungrain)

ungrain_test(calibrate_test
    SOURCES calibrate_meter_test.cpp calibrate_test.cpp
    LIBRARIES calibration settings nlohmann_json::nlohmann_json)
add_dependencies(calibrate_test ungrain)

ungrain_test(autotune_test SOURCES autotune_search_test.cpp autotune_test.cpp LIBRARIES autotune)
add_dependencies(autotune_test ungrain)
