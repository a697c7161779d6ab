add_library(pattern OBJECT
    pattern/backdrop.cpp pattern/canvas.cpp pattern/grain.cpp pattern/movers.cpp pattern/pattern.cpp)
target_link_libraries(pattern PRIVATE isp)
# At -O2, as distributions build, GCC leaves the loops over a row scalar.
target_compile_options(pattern PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O3>")

add_library(media STATIC
    clip/folder_input.cpp
    clip/format.cpp
    clip/input.cpp
    clip/names.cpp
    clip/options.cpp
    clip/rate_meter.cpp
    clip/raw_check.cpp
    clip/reader.cpp
    clip/stream_input.cpp
    clip/writer.cpp
    clip/y4m.cpp
    metrics/score.cpp
    recording/reader.cpp
    recording/side_file.cpp
    recording/writer.cpp
    series/claims.cpp
    series/series.cpp
    $<TARGET_OBJECTS:pattern>
)
target_link_libraries(media PUBLIC isp PRIVATE nlohmann_json::nlohmann_json)
