find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib IMPORTED_TARGET cpp-httplib)
if(NOT httplib_FOUND)
    message(FATAL_ERROR "`ungrain tune` needs cpp-httplib. Install libcpp-httplib-dev, or set -DUNGRAIN_TUNE=OFF.")
endif()

add_library(tune_server STATIC
    api.cpp
    document.cpp
    frame_window.cpp
    live.cpp
    renderer.cpp
    server.cpp
)
target_link_libraries(tune_server
    PUBLIC settings tool_common Threads::Threads
    PRIVATE PkgConfig::httplib nlohmann_json::nlohmann_json)

file(GLOB page CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/page/*)
ungrain_embed(tune_server page_files ${page})
ungrain_off_the_hot_path(tune_server)
