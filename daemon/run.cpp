#include "daemon/run.h"

#include "daemon/service.h"
#include "daemon/sinks/drm_sink.h"
#include "daemon/sinks/file_sink.h"
#include "daemon/sources/camera_source.h"
#include "daemon/sources/threaded_source.h"

namespace ungrain {
namespace {

std::unique_ptr<Source> make_source(Device& device, EventLoop& loop, const SourceConfig& config)
{
    switch (config.type) {
    case SourceConfig::Type::File: return make_file_source(device, config);
    case SourceConfig::Type::Pattern: return make_pattern_source(device, config);
    case SourceConfig::Type::Libcamera: break;
    }
    return make_camera_source(device, loop, config);
}

std::unique_ptr<Sink> make_sink(Device& device, EventLoop& loop, const SinkConfig& config, bool lossless)
{
    switch (config.type) {
    case SinkConfig::Type::File: return std::make_unique<FileSink>(device, config.path, lossless);
    case SinkConfig::Type::Drm: break;
    }
    return make_drm_sink(device, loop, config);
}

} // namespace

int run_daemon(const Config& config, std::optional<uint64_t> frame_limit)
{
    Service::block_signals();
    Device device(config.device);
    log::info("device {} ({}), {} schedule", device.info().name, device.info().platform,
              device.schedule().name);

    EventLoop loop;
    auto source = make_source(device, loop, config.source);
    std::vector<std::unique_ptr<Sink>> sinks;
    for (const SinkConfig& sink : config.sinks)
        sinks.push_back(make_sink(device, loop, sink, !source->live()));
    return Service(device, loop, config.chain, std::move(source), std::move(sinks), frame_limit).run();
}

} // namespace ungrain
