add_library(test_stages OBJECT ../support/test_stages.cpp)
target_link_libraries(test_stages PRIVATE isp)

# The real programs with those stages added, in bin/staged/.
function(add_staged_program name)
    add_executable(staged_${name})
    target_link_libraries(staged_${name} PRIVATE ${name}_objects test_stages)
    set_target_properties(staged_${name} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/staged)
    add_dependencies(contract_test staged_${name})
endfunction()

ungrain_test(contract_test SOURCES chain_test.cpp tool_test.cpp ../kernels/harness.cpp LIBRARIES kernel_references test_stages)
add_staged_program(ungrain)
if(UNGRAIN_DAEMON)
    target_sources(contract_test PRIVATE daemon_test.cpp geometry_test.cpp)
    target_link_libraries(contract_test PRIVATE media nlohmann_json::nlohmann_json)
    add_staged_program(ungraind)
    add_dependencies(contract_test ungrainctl)
endif()
