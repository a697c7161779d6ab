set(names server_test page_test)
if(UNGRAIN_DAEMON)
    list(APPEND names live_test)
endif()
foreach(name ${names})
    add_test(NAME tune.${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py)
    set_tests_properties(tune.${name} PROPERTIES
        ENVIRONMENT UNGRAIN=$<TARGET_FILE:ungrain> SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()
