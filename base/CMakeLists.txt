add_library(base STATIC out_of_memory.cpp printable.cpp units.cpp)
target_link_libraries(base PUBLIC fmt::fmt PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(base PUBLIC UNGRAIN_VERSION="${PROJECT_VERSION}")
