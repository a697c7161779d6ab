find_package(OpenCL REQUIRED)

add_library(isp_core STATIC
    chain.cpp
    frame.cpp
    frame_copier.cpp
    out_of_memory.cpp
    params.cpp
    pixel_format.cpp
    printable.cpp
    noise/model.cpp
    opencl/buffer.cpp
    opencl/device.cpp
    opencl/discovery.cpp
    opencl/import.cpp
    opencl/kernel.cpp
    opencl/kernel_cache.cpp
    opencl/program.cpp
    opencl/schedule.cpp
    opencl/tuning.cpp
    stages/bilateral.cpp
    stages/color_map.cpp
    stages/dct.cpp
    stages/edge.cpp
    stages/motion.cpp
    stages/nlmeans.cpp
    stages/registry.cpp
    stages/temporal.cpp
    stages/wavelet.cpp
)
target_link_libraries(isp_core PUBLIC fmt::fmt PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_definitions(isp_core PUBLIC UNGRAIN_VERSION="${PROJECT_VERSION}")

file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl)
ungrain_embed(isp_core kernel_files ${kernels})

add_subdirectory(clip)
add_subdirectory(config)
add_subdirectory(display)
add_subdirectory(metrics)
add_subdirectory(pattern)
add_subdirectory(recording)
