ungrain_test(isp_test
    SOURCES config_noise_test.cpp config_test.cpp layers_test.cpp metrics_test.cpp pattern_test.cpp
        printable_test.cpp recording_test.cpp series_test.cpp tuning_test.cpp
    LIBRARIES isp_clip isp_config isp_metrics isp_pattern Threads::Threads)
ungrain_test(stored_files_test SOURCES stored_files_test.cpp LIBRARIES isp_clip isp_config)
ungrain_test(edit_test SOURCES config_edit_test.cpp LIBRARIES isp_config)
ungrain_test(clip_test SOURCES clip_test.cpp raw_clip_test.cpp LIBRARIES isp_clip Threads::Threads)
