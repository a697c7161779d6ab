file(GLOB references CONFIGURE_DEPENDS reference/*.cpp)
add_library(kernel_references STATIC ${references})
target_link_libraries(kernel_references PUBLIC isp_core)
# They are slow by design, so they are optimised in every build.
target_compile_options(kernel_references PRIVATE -O2)

ungrain_test(kernel_tests
    SOURCES chain_test.cpp harness.cpp spatial_test.cpp
    LIBRARIES kernel_references)
