find_package(PkgConfig REQUIRED)
pkg_check_modules(gst_video REQUIRED IMPORTED_TARGET GLOBAL
    gstreamer-video-1.0>=1.20 gstreamer-base-1.0 gstreamer-allocators-1.0)

add_library(gstungrain MODULE caps.cpp element.cpp filter.cpp frames.cpp)
target_link_libraries(gstungrain PRIVATE libungrain PkgConfig::gst_video)
target_compile_definitions(gstungrain PRIVATE PACKAGE="ungrain" UNGRAIN_VERSION="${PROJECT_VERSION}")
set_target_properties(gstungrain PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
