add_executable(ungrainctl
    main.cpp
    prometheus.cpp
    record.cpp
    snapshot.cpp
    status.cpp
    stream.cpp
)
target_link_libraries(ungrainctl PRIVATE media tool_common CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
ungrain_off_the_hot_path(ungrainctl)
