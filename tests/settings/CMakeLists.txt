ungrain_test(settings_test
    SOURCES config_edit_test.cpp config_noise_test.cpp config_test.cpp
        params_test.cpp stored_files_test.cpp stream_keys_test.cpp tuning_test.cpp
    LIBRARIES settings)
