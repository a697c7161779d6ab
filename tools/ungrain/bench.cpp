#include <algorithm>
#include <chrono>
#include <deque>
#include <functional>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "isp/config/config.h"
#include "isp/error.h"
#include "isp/frame_copier.h"
#include "isp/opencl/buffer.h"
#include "isp/pattern/pattern.h"
#include "tools/ungrain/commands.h"
#include "tools/ungrain/common.h"

namespace ungrain::tool {

namespace {

constexpr int kRounds = 5;
constexpr double kRoundMs = 300;
/// One frame, used again and again, would stay in a cache that a camera's frames are never in.
constexpr size_t kDistinctFrames = 6;
constexpr Size kPatternSize{1920, 1080};

struct StageResult {
    std::string id;
    double ms = 0;
    double launches = 0;
    double bytes_per_pixel = 0;
};

/// Each time is for one frame.
struct Result {
    Size size;
    int frames = 0;
    std::vector<double> rounds_ms;
    double latency_ms = 0;
    double copy_ms = 0;
    std::vector<StageResult> stages;
};

struct Footage {
    ClipFormat format;
    std::deque<SharedBuffer> frames;
};

double median(std::vector<double> values)
{
    std::ranges::sort(values);
    return values[values.size() / 2];
}

Footage render_pattern(Device& device, Size size)
{
    Footage footage{{Layout::packed(PixelFormat::Nv12, size), Pattern::kColor}};
    const Layout& layout = footage.format.layout;
    const Pattern pattern(size);
    for (size_t i = 0; i < kDistinctFrames; ++i)
        pattern.render(i, SourceConfig{}.sigma, layout,
                       footage.frames.emplace_back(device, layout.bytes()).memory());
    return footage;
}

Footage load_footage(Device& device, const InputOptions& options)
{
    if (options.path.empty()) {
        if (!options.format.empty())
            throw UsageError("--format describes the raw frames of --input, which is missing");
        return render_pattern(device, options.size.empty() ? kPatternSize : size_option(options.size));
    }
    ClipReader reader = open_input(options);
    Footage footage{reader.format()};
    while (footage.frames.size() < kDistinctFrames) {
        SharedBuffer frame(device, footage.format.layout.bytes());
        if (!reader.read(frame.memory()))
            break;
        footage.frames.push_back(std::move(frame));
    }
    if (footage.frames.empty())
        fail_no_frames(reader);
    return footage;
}

class Bench {
public:
    Bench(Device& device, const ChainConfig& config, Footage footage)
        : device_(device), footage_(std::move(footage)),
          layout_(Layout::packed(PixelFormat::Nv12, footage_.format.layout.size)),
          out_(device, layout_.bytes()), chain_(device, config, layout_.size), copier_(device)
    {
    }

    Result run(int frames)
    {
        const Step filter = [this](SharedBuffer& in) { chain_.enqueue(source(in), target()); };
        const Step copy = [this](SharedBuffer& in) { copier_.enqueue(source(in), target()); };
        const Step round_trip = [&](SharedBuffer& in) {
            in.to_device();
            filter(in);
            out_.to_host();
            device_.finish();
        };

        // These compile the kernels and put every frame on the device.
        time(static_cast<int>(footage_.frames.size()), round_trip);
        time(1, copy);
        if (frames == 0)
            frames = static_cast<int>(std::clamp(kRoundMs / time(4, filter), 4.0, 1000.0));

        const auto rounds = [this](int count, const Step& step) {
            std::vector<double> times(kRounds);
            std::ranges::generate(times, [&] { return time(count, step); });
            return times;
        };
        return {.size = layout_.size,
                .frames = frames,
                .rounds_ms = rounds(frames, filter),
                .latency_ms = median(rounds(divide_up(frames, 4), round_trip)),
                .copy_ms = median(rounds(frames, copy)),
                .stages = time_stages(frames, filter)};
    }

private:
    using Step = std::function<void(SharedBuffer& in)>;

    Frame source(SharedBuffer& in) const
    {
        Frame frame = footage_.format.layout.frame(in.buffer(), footage_.format.color);
        frame.info = footage_.format.frame_info(sequence_);
        return frame;
    }
    Frame target() const { return layout_.frame(out_.buffer(), footage_.format.color); }

    /// Goes back and forth through the footage, so that it has no cut.
    SharedBuffer& next_frame()
    {
        const size_t period = std::max<size_t>(2 * footage_.frames.size() - 2, 1);
        const size_t phase = ++sequence_ % period;
        return footage_.frames[std::min(phase, period - phase)];
    }

    /// Milliseconds a frame.
    double time(int frames, const Step& step)
    {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < frames; ++i)
            step(next_frame());
        device_.finish();
        return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() /
               frames;
    }

    std::vector<StageResult> time_stages(int frames, const Step& filter)
    {
        chain_.set_timing(true);
        std::vector<std::vector<Chain::Cost>> totals{chain_.costs()};
        for (int round = 0; round < kRounds; ++round) {
            time(frames, filter);
            totals.push_back(chain_.costs());
        }
        chain_.set_timing(false);

        std::vector<StageResult> stages;
        for (size_t i = 0; i < totals[0].size(); ++i) {
            const auto per_frame = [&](uint64_t Meter::*counter) {
                std::vector<double> values;
                for (int round = 0; round < kRounds; ++round)
                    values.push_back(static_cast<double>(totals[round + 1][i].meter.*counter -
                                                         totals[round][i].meter.*counter));
                return median(values) / frames;
            };
            stages.push_back({totals[0][i].id, per_frame(&Meter::nanoseconds) / 1e6,
                              per_frame(&Meter::launches),
                              per_frame(&Meter::bytes) / static_cast<double>(layout_.size.area())});
        }
        return stages;
    }

    Device& device_;
    Footage footage_;
    Layout layout_;
    SharedBuffer out_;
    Chain chain_;
    FrameCopier copier_;
    uint64_t sequence_ = 0;
};

std::string to_json(const Result& result, const Device& device)
{
    using Json = nlohmann::ordered_json;
    Json stages = Json::array();
    for (const StageResult& stage : result.stages)
        stages.push_back({{"id", stage.id},
                          {"ms", stage.ms},
                          {"launches", stage.launches},
                          {"bytes_per_pixel", stage.bytes_per_pixel}});
    const Json json = {{"device", device.info().name},  {"schedule", device.schedule().name},
                       {"width", result.size.width},    {"height", result.size.height},
                       {"frames", result.frames},       {"ms_per_frame", median(result.rounds_ms)},
                       {"rounds_ms", result.rounds_ms}, {"latency_ms", result.latency_ms},
                       {"copy_ms", result.copy_ms},     {"stages", stages}};
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string to_table(const Result& result, const Device& device)
{
    std::string text =
        fmt::format("{}x{} on {}, schedule {}\nMedians of {} rounds of {} frames\n\n", result.size.width,
                    result.size.height, device.info().name, device.schedule().name, kRounds, result.frames);
    text += fmt::format("{:<12} {:>9} {:>9} {:>12}\n", "stage", "ms", "launches", "bytes/pixel");
    for (const StageResult& stage : result.stages)
        text += fmt::format("{:<12} {:9.3f} {:9g} {:12.2f}\n", stage.id, stage.ms, stage.launches,
                            stage.bytes_per_pixel);
    const double ms = median(result.rounds_ms);
    const auto [least, most] = std::ranges::minmax(result.rounds_ms);
    text +=
        fmt::format("\n{:<12} {:9.3f} ms a frame, or {:.1f} frames a second; rounds from {:.3f} to {:.3f}\n",
                    "chain", ms, 1000 / ms, least, most);
    text += fmt::format("{:<12} {:9.3f} ms for one frame, from the host and back\n", "latency",
                        result.latency_ms);
    text += fmt::format("{:<12} {:9.3f} ms for a plain copy on the device\n", "floor", result.copy_ms);
    return text;
}

} // namespace

void bench(const BenchOptions& options)
{
    const Config config = load_config(options.chain.config, options.chain.overrides);
    const auto device = open_device(config.device, options.chain.schedule);
    const Result result =
        Bench(*device, config.chain, load_footage(*device, options.input)).run(options.frames);
    print(options.json ? to_json(result, *device) : to_table(result, *device));
}

} // namespace ungrain::tool
