add_library(calibration STATIC blocks.cpp fit.cpp meter.cpp plot.cpp report.cpp window.cpp)
target_link_libraries(calibration PUBLIC isp PRIVATE settings tool_common)
