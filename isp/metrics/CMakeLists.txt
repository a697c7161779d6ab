add_library(isp_metrics STATIC score.cpp ssim.cpp)
target_link_libraries(isp_metrics PUBLIC isp_core)
