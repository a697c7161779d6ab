add_library(opencl_shim MODULE driver.cpp imports.cpp)
target_include_directories(opencl_shim PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(opencl_shim PRIVATE ${CMAKE_DL_LIBS})

ungrain_test(shim_test SOURCES library_test.cpp limits_test.cpp program_test.cpp rules_test.cpp
    LIBRARIES libungrain OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_definitions(shim_test PRIVATE UNGRAIN_SHIM_PATH="$<TARGET_FILE:opencl_shim>")
add_dependencies(shim_test opencl_shim ungrain)

if(UNGRAIN_DAEMON)
    target_sources(shim_test PRIVATE daemon_test.cpp routes_test.cpp)
    target_link_libraries(shim_test PRIVATE daemon_core)
    add_dependencies(shim_test ungraind)
endif()
