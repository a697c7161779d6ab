add_library(settings STATIC
    config.cpp
    document.cpp
    edit.cpp
    endpoints.cpp
    print.cpp
    reference.cpp
    request.cpp
    schema.cpp
    sink_keys.cpp
    source_keys.cpp
    stream_keys.cpp
    tuning.cpp
)
target_link_libraries(settings PUBLIC media PRIVATE nlohmann_json::nlohmann_json)
ungrain_off_the_hot_path(settings)
