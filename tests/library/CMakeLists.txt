ungrain_test(library_test SOURCES arguments_test.cpp library_test.cpp LIBRARIES libungrain)
add_dependencies(library_test ungrain)

if(UNGRAIN_GSTREAMER)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(gst_check REQUIRED IMPORTED_TARGET gstreamer-check-1.0)
    ungrain_test(element_test SOURCES element_test.cpp LIBRARIES libungrain PkgConfig::gst_video PkgConfig::gst_check)
    set_source_files_properties(element_test.cpp PROPERTIES
        COMPILE_DEFINITIONS UNGRAIN_PLUGIN_PATH="$<TARGET_FILE:gstungrain>")
    add_dependencies(element_test gstungrain)

    # Debian's own Python is the one that has OpenCV.
    add_test(NAME library.users_test COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/users_test.py)
    set_tests_properties(library.users_test PROPERTIES TIMEOUT 900
        ENVIRONMENT "CMAKE=${CMAKE_COMMAND};UNGRAIN_BUILD_DIR=${PROJECT_BINARY_DIR}")
endif()
