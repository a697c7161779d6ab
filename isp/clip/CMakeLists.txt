add_library(isp_clip STATIC
    claims.cpp diagnosis.cpp folder.cpp folder_input.cpp format.cpp input.cpp magic.cpp names.cpp options.cpp
    rate_meter.cpp raw.cpp reader.cpp series.cpp signs.cpp stream_input.cpp units.cpp writer.cpp y4m.cpp)
target_link_libraries(isp_clip PUBLIC isp_core)
