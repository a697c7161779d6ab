find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)

ungrain_test(tool_test SOURCES ungrain_test.cpp LIBRARIES nlohmann_json::nlohmann_json PNG::PNG)
add_dependencies(tool_test ungrain)
