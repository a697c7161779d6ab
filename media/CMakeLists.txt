add_library(pattern OBJECT
    pattern/backdrop.cpp pattern/canvas.cpp pattern/grain.cpp pattern/movers.cpp pattern/pattern.cpp)
target_link_libraries(pattern PRIVATE isp)
# At -O2, as distributions build, GCC leaves the loops over a row scalar.
target_compile_options(pattern PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O3>")

add_library(jpeg OBJECT jpeg/splitter.cpp jpeg/stream.cpp)
target_link_libraries(jpeg PRIVATE isp)
target_compile_options(jpeg PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O3>")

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
    preview.cpp
    recording/reader.cpp
    recording/side_file.cpp
    recording/writer.cpp
    series/claims.cpp
    series/series.cpp
    $<TARGET_OBJECTS:jpeg>
    $<TARGET_OBJECTS:pattern>
)
target_link_libraries(media PUBLIC isp PRIVATE nlohmann_json::nlohmann_json)

if(UNGRAIN_MJPEG)
    find_path(TURBOJPEG_INCLUDE_DIR turbojpeg.h)
    find_library(TURBOJPEG_LIBRARY turbojpeg)
    if(NOT TURBOJPEG_INCLUDE_DIR OR NOT TURBOJPEG_LIBRARY)
        message(FATAL_ERROR "MJPEG needs libturbojpeg. Install libturbojpeg0-dev.")
    endif()
    target_sources(jpeg PRIVATE jpeg/decoder.cpp)
    target_include_directories(jpeg SYSTEM PUBLIC ${TURBOJPEG_INCLUDE_DIR})
    target_link_libraries(media PRIVATE ${TURBOJPEG_LIBRARY})
elseif(UNGRAIN_DAEMON)
    message(FATAL_ERROR "The daemon needs MJPEG. Set -DUNGRAIN_MJPEG=ON, or -DUNGRAIN_DAEMON=OFF.")
else()
    target_sources(jpeg PRIVATE jpeg/decoder_absent.cpp)
endif()
