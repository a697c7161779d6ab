# What ungrain and ungrainctl share.
add_library(tool_common STATIC connection.cpp png_writer.cpp print.cpp program.cpp)
target_link_libraries(tool_common PUBLIC isp nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11 PNG::PNG)
# Parsing a command line takes no time, but optimising the parser takes most of the build's.
set_source_files_properties(program.cpp PROPERTIES COMPILE_OPTIONS -O0)
