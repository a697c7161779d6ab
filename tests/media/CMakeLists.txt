ungrain_test(media_test
    SOURCES clip_test.cpp metrics_test.cpp pattern_test.cpp raw_clip_test.cpp recording_test.cpp series_test.cpp
    LIBRARIES media settings Threads::Threads)
if(UNGRAIN_MJPEG)
    target_sources(media_test PRIVATE mjpeg_test.cpp)
endif()
