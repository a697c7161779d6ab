#include "daemon/service/run.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/system_error.h"
#include "daemon/service/late_gpu.h"
#include "daemon/service/precompile.h"
#include "daemon/service/service.h"
#include "daemon/sinks/drm/xrgb_converter.h"
#include "daemon/sinks/drm_sink.h"
#include "daemon/sinks/file_sink.h"
#include "daemon/sinks/stream/sinks.h"
#include "daemon/sources/sources.h"
#include "settings/tuning.h"

namespace ungrain {
namespace {

/// Two sinks on one stream would mix their frames, and a sink on the source's would feed it.
void refuse_shared_streams(const Config& config)
{
    std::map<std::pair<dev_t, ino_t>, std::string> users;
    const auto claim = [&](const std::string& path, bool sink) {
        struct stat status {};
        const int standard = sink ? STDOUT_FILENO : STDIN_FILENO;
        if ((path == "-" ? fstat(standard, &status) : stat(path.c_str(), &status)) != 0)
            return;
        // These can be shared: a sink never overwrites a named file, a socket is bidirectional, and /dev/null
        // accepts any number of writers.
        if (S_ISCHR(status.st_mode) ||
            (sink ? S_ISREG(status.st_mode) && path != "-" : S_ISSOCK(status.st_mode)))
            return;
        const std::string name = fmt::format("the {} '{}'", sink ? "sink" : "source", path);
        if (const auto [other, added] = users.try_emplace({status.st_dev, status.st_ino}, name); !added)
            throw ConfigError(
                fmt::format("{} and {} are the same stream; give each its own path", other->second, name));
    };
    if (const auto* file = std::get_if<FileSourceConfig>(&config.source))
        claim(file->path, false);
    for (const SinkConfig& sink : config.sinks)
        if (const auto* file = std::get_if<FileSinkConfig>(&sink))
            claim(file->path, true);
}

void use_tuning(Device& device)
{
    const TuningFile file(device.info());
    try {
        if (const auto tuning = file.load()) {
            device.set_schedule(tuning->schedule);
            log::info("{}", file.describe(*tuning));
        }
    } catch (const Error& error) {
        log::warning("{}", error.what());
    }
}

/// Has a call for each kind of source and sink, or std::visit() does not compile.
struct Maker {
    Device& device;
    EventLoop& loop;
    bool lossless = false; ///< For sinks.

    auto operator()(const LibcameraConfig& config) const
    {
        return make_libcamera_source(device, loop, config);
    }
    auto operator()(const FileSourceConfig& config) const { return make_file_source(device, config); }
    auto operator()(const PatternConfig& config) const { return make_pattern_source(device, config); }
    auto operator()(const V4l2Config& config) const { return make_v4l2_source(device, loop, config); }

    auto operator()(const DrmSinkConfig& config) const { return make_drm_sink(device, loop, config); }
    std::unique_ptr<Sink> operator()(const FileSinkConfig& config) const
    {
        return std::make_unique<FileSink>(device, config.path, lossless, config.limits, config.timing,
                                          config.shape);
    }
    auto operator()(const VideoSinkConfig& config) const { return make_video_sink(device, config, lossless); }
    auto operator()(const RtspSinkConfig& config) const { return make_rtsp_sink(device, config); }
    auto operator()(const GstreamerSinkConfig& config) const
    {
        return make_gstreamer_sink(device, config, lossless);
    }
};

bool scales(const SinkConfig& sink)
{
    const auto has_size = [](const auto& config) {
        if constexpr (requires { config.shape; })
            return config.shape.size.has_value();
        else
            return false;
    };
    return std::visit(has_size, sink);
}

/// Whether a GPU that comes later would be chosen, and a new start would harm no stream.
bool may_move_to_gpu(const Launch& launch, const Config& config, const Device& device)
{
    return config.device == "auto" && !device.info().is_gpu && !launch.frame_limit &&
           !std::holds_alternative<FileSourceConfig>(config.source) &&
           std::ranges::none_of(config.sinks, [](const SinkConfig& sink) {
               const auto* file = std::get_if<FileSinkConfig>(&sink);
               return file && file->path == "-";
           });
}

/// A process lists its OpenCL devices only once. exec keeps the pid, so systemd does not see the service
/// exit.
[[noreturn]] void start_again(char** arguments)
{
    execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), arguments);
    log::error("{}", SystemError("cannot start again").what());
    std::_Exit(1);
}

} // namespace

Config Launch::load() const
{
    return config_file ? load_config(*config_file, overrides) : parse_config("{}", "defaults", overrides);
}

void compile_kernels(const Config& config)
{
    Device device(config.device);
    use_tuning(device);
    const Size size{64, 64}; // No build option depends on it.
    Chain(device, config.chain.for_any_size(), size).warm_up();
    // Which of these a camera or a display needs shows only once it is there.
    for (const PixelFormat input : {PixelFormat::Yuyv, PixelFormat::Rgb24})
        Chain(device, {}, size).warm_up(input);
    XrgbConverter(device).warm_up();
    if (std::ranges::any_of(config.sinks, scales))
        Resampler::warm_up(device.queue());
}

int run_daemon(const Launch& launch)
{
    const Config config = launch.load();
    refuse_shared_streams(config);
    Service::block_signals();
    auto known_gpus = gpu_nodes();
    Device device(config.device);
    device.on_warning([](const std::string& text) { log::warning("{}", text); });
    device.force_route(config.route);
    use_tuning(device);
    log::info("device {} ({}), {} schedule", device.info().name, device.info().platform,
              device.schedule().name);

    EventLoop loop;
    auto source = std::visit(Maker{device, loop}, config.source);
    std::vector<std::unique_ptr<Sink>> sinks;
    for (const SinkConfig& sink : config.sinks)
        sinks.push_back(std::visit(Maker{device, loop, !source->live()}, sink));
    Service service(device, loop, std::move(source), std::move(sinks),
                    {.config = config,
                     .config_file = launch.config_file.value_or(""),
                     .reload = [&] { return launch.load(); },
                     .precompile = device.info().is_cpu ? compile_in_child : Changes::Precompile(),
                     .frame_limit = launch.frame_limit});
    std::jthread late_gpu;
    if (may_move_to_gpu(launch, config, device))
        late_gpu = watch_for_gpu(std::move(known_gpus), config.chain, [&] {
            loop.post([&] { service.stop_for_restart("a GPU has become available"); });
        });
    const int status = service.run();
    late_gpu = {};
    if (service.wants_restart())
        start_again(launch.arguments);
    // A thread inside a compiler or a blocked write cannot be joined. The kernel frees the devices.
    if (!service.all_stopped())
        std::_Exit(status);
    return status;
}

} // namespace ungrain
