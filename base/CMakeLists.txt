add_library(base STATIC file.cpp printable.cpp units.cpp)
target_link_libraries(base PUBLIC fmt::fmt)
target_compile_definitions(base PUBLIC UNGRAIN_VERSION="${PROJECT_VERSION}")

# Only for programs, since it replaces abort().
add_library(out_of_memory STATIC out_of_memory.cpp)
target_link_libraries(out_of_memory PRIVATE ${CMAKE_DL_LIBS})
