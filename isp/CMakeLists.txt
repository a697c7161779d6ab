find_package(yaml-cpp REQUIRED)
# Its target has a namespace from version 0.8 on.
if(NOT TARGET yaml-cpp::yaml-cpp)
    add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

add_library(isp STATIC
    chain.cpp
    chain_config.cpp
    frame.cpp
    frame_copier.cpp
    params.cpp
    pixel_format.cpp
    resampler.cpp
    section.cpp
    config/amount.cpp
    config/chain.cpp
    config/noise.cpp
    config/overrides.cpp
    config/stages.cpp
    config/top_level.cpp
    config/values.cpp
    config/yaml.cpp
    noise/meter.cpp
    noise/model.cpp
    opencl/buffer.cpp
    opencl/device.cpp
    opencl/discovery.cpp
    opencl/dma_buf.cpp
    opencl/import.cpp
    opencl/kernel.cpp
    opencl/kernel_cache.cpp
    opencl/mapping.cpp
    opencl/program.cpp
    opencl/queue.cpp
    opencl/schedule.cpp
    stages/bilateral.cpp
    stages/changes.cpp
    stages/color_map.cpp
    stages/dct.cpp
    stages/defects.cpp
    stages/edge.cpp
    stages/geometry.cpp
    stages/motion.cpp
    stages/nlmeans.cpp
    stages/registry.cpp
    stages/temporal.cpp
    stages/tone.cpp
    stages/wavelet.cpp
)
target_link_libraries(isp PUBLIC base PRIVATE OpenCL::OpenCL yaml-cpp::yaml-cpp ${CMAKE_DL_LIBS})

file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl ${PROJECT_SOURCE_DIR}/kernels/*.h)
ungrain_embed(isp kernel_files ${kernels})

set(presets fast.yaml default.yaml quality.yaml best.yaml night.yaml classic.yaml)
list(TRANSFORM presets PREPEND ${PROJECT_SOURCE_DIR}/configs/)
ungrain_embed(isp preset_files ${presets})

add_library(libungrain SHARED api/context.cpp api/functions.cpp api/head_start.cpp api/planes.cpp api/port.cpp)
target_include_directories(libungrain PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(libungrain PRIVATE isp Threads::Threads)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
target_link_options(libungrain PRIVATE LINKER:--version-script=${exports})
set_target_properties(libungrain PROPERTIES OUTPUT_NAME ungrain EXPORT_NAME ungrain
    VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set_target_properties(base isp PROPERTIES POSITION_INDEPENDENT_CODE ON)
