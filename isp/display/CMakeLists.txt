add_library(isp_display STATIC fit.cpp xrgb_converter.cpp)
target_link_libraries(isp_display PUBLIC isp_core)
