add_library(isp_pattern STATIC backdrop.cpp canvas.cpp grain.cpp movers.cpp pattern.cpp)
target_link_libraries(isp_pattern PUBLIC isp_core)
# At -O2, as distributions build, GCC leaves the loops over a row scalar.
target_compile_options(isp_pattern PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O3>")
