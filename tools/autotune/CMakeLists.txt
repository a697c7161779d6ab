add_library(autotune STATIC
    grain.cpp knobs.cpp material.cpp report.cpp scene.cpp scorer.cpp search.cpp take.cpp tune.cpp)
target_link_libraries(autotune PUBLIC bench settings PRIVATE media tool_common)
