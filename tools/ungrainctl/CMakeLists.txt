add_executable(ungrainctl
    connection.cpp
    main.cpp
    prometheus.cpp
    record.cpp
    snapshot.cpp
    status.cpp
    stream.cpp
)
target_link_libraries(ungrainctl PRIVATE media tool_common CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# Parsing a command line takes no time, but optimising the parser takes most of the build's.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
