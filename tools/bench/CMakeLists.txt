add_library(bench STATIC chain_timer.cpp schedule_search.cpp)
target_link_libraries(bench PUBLIC media)
