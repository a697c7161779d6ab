#include "isp/api/context.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"
#include "isp/config/chain.h"
#include "isp/config/presets.h"

using namespace ungrain;

namespace {

bool given(const char* text)
{
    return text && *text;
}

config::LibraryConfig read_settings(const UngrainSettings& settings)
{
    if (given(settings.config) && given(settings.yaml))
        throw UsageError("the settings have both 'config' and 'yaml'; leave one NULL");
    if (given(settings.yaml))
        return config::parse_library_config(settings.yaml, "yaml");
    const std::string name(given(settings.config) ? settings.config : config::kDefaultPreset);
    return config::parse_library_config(config_text(name), name);
}

std::unique_ptr<Device> open_device(const UngrainSettings& settings, const config::LibraryConfig& config)
{
    // Drivers start up at the first call, so two contexts must not make it at once.
    static std::mutex first_call;
    const std::lock_guard lock(first_call);
    auto device = std::make_unique<Device>(given(settings.device) ? settings.device : config.device);
    device->force_route(config.route);
    if (given(settings.schedule))
        device->set_schedule(find_schedule(settings.schedule));
    return device;
}

UngrainOutput output_of(Size size, size_t delay)
{
    return {sizeof(UngrainOutput), Layout::packed(PixelFormat::I420, size).bytes(), size.width, size.height,
            delay};
}

template <class Enum>
Enum checked_choice(int value, Enum last, const char* field, const char* constants)
{
    if (value < 0 || value > static_cast<int>(last))
        throw UsageError(fmt::format("the {} is {}; use one of {}", field, value, constants));
    return static_cast<Enum>(value);
}

std::optional<double> checked_if_known(double value, const char* field)
{
    if (!std::isfinite(value) || value < 0)
        throw UsageError(
            fmt::format("the {} is {}; give a positive number, or 0 if it is unknown", field, value));
    return value > 0 ? std::optional(value) : std::nullopt;
}

/// All but the planes.
Frame describe_frame(const UngrainFrame& frame)
{
    if (frame.reserved != 0)
        throw UsageError("the frame's field 'reserved' must be 0; zero the struct before filling it in");
    return {.size = api::checked_size(frame.width, frame.height),
            .color = {checked_choice(frame.matrix, Matrix::Bt709, "matrix", "UNGRAIN_MATRIX_*"),
                      checked_choice(frame.range, Range::Full, "range", "UNGRAIN_RANGE_*")},
            .info = {frame.sequence, frame.timestamp_ns, checked_if_known(frame.gain, "gain"),
                     checked_if_known(frame.exposure_us, "exposure")},
            .siting = checked_choice(frame.siting, Siting::TopLeft, "siting", "UNGRAIN_SITING_*")};
}

} // namespace

UngrainContext::UngrainContext(const UngrainSettings& settings)
    : UngrainContext(settings, read_settings(settings))
{
}

UngrainContext::UngrainContext(const UngrainSettings& settings, config::LibraryConfig config)
    : config_(std::move(config.chain)), time_stages_(settings.time_stages != 0),
      device_(open_device(settings, config)), in_(*device_, Importer::Use::Read),
      out_(*device_, Importer::Use::Write), head_start_(*device_)
{
    device_->on_warning([this](const std::string& text) { warning_ = text; });
}

template <class Work>
void UngrainContext::on_device(Work work)
{
    try {
        work();
    } catch (...) {
        reset();
        throw;
    }
}

UngrainOutput UngrainContext::describe(Size size) const
{
    size_t delay = 0;
    for (const StageConfig* stage : config_.enabled_stages())
        delay += stage->type->traits.delay(stage->params);
    return output_of(config_.output_size(size), delay);
}

std::optional<UngrainOutput> UngrainContext::peek() const
{
    if (!ready())
        return std::nullopt;
    return output_of(chain_->output_size(), chain_->delay());
}

bool UngrainContext::settle(Size size)
{
    const bool fits = chain_ && chain_->size() == size;
    if (fits && !successor_)
        return !ready();
    config_.output_size(size); // A size that the chain cannot take must not cause a drain.
    if (!sent_.empty()) {
        chain_->drain();
        return false;
    }
    if (fits) {
        chain_->change(*successor_);
        successor_.reset();
    } else {
        successor_.reset();
        chain_.reset(); // A small board may lack the memory for two.
        reset();
        chain_ = std::make_unique<Chain>(*device_, config_, size);
        chain_->set_timing(time_stages_);
    }
    timed_frames_ = 0;
    return true;
}

bool UngrainContext::prepare(PixelFormat format, Size size)
{
    if (!settle(size))
        return false;
    // Warming up would drop the frames that are held, and the history.
    if (sent_.empty() && timed_frames_ == 0)
        chain_->warm_up(format);
    return true;
}

bool UngrainContext::send(const UngrainFrame& frame)
{
    const Frame described = describe_frame(frame);
    const api::CallerPlanes planes(frame);
    if (!settle(described.size))
        return false;
    const auto start = Clock::now();
    on_device([&] {
        Frame in = in_.open(planes);
        in.color = described.color;
        in.info = described.info;
        in.siting = described.siting;
        sent_.push_back(frame);
        chain_->feed(in);
        if (chain_->ready())
            head_start_.start(*chain_);
        else
            in_.close();
    });
    send_time_ = Clock::now() - start;
    return true;
}

bool UngrainContext::receive(UngrainFrame& frame)
{
    if (!ready())
        return false;
    const auto start = Clock::now();
    if (frame.format != UNGRAIN_FORMAT_NV12 && frame.format != UNGRAIN_FORMAT_I420)
        throw UsageError("frames can be received only as UNGRAIN_FORMAT_NV12 or UNGRAIN_FORMAT_I420");
    if (const Size size = chain_->output_size(); size != Size{frame.width, frame.height})
        throw UsageError(fmt::format("the frame that is ready is {}x{}, not {}x{}; see ungrain_peek()",
                                     size.width, size.height, frame.width, frame.height));
    const api::CallerPlanes planes(frame);
    if (in_.holds_any_of(planes))
        throw UsageError("the chain cannot work in place; receive into other memory than was sent");
    on_device([&] {
        if (head_start_.has_frame()) {
            head_start_.deliver(planes, out_);
        } else {
            chain_->take(out_.open(planes));
            out_.close();
        }
        in_.close();
    });
    head_start_.expect(planes);

    UngrainFrame result = sent_.front();
    sent_.erase(sent_.begin());
    std::ranges::copy(frame.planes, result.planes);
    result.memory = frame.memory;
    result.format = frame.format;
    result.width = frame.width;
    result.height = frame.height;
    frame = result;
    ++frames_;
    ++timed_frames_;
    frame_time_ = Clock::now() - start + std::exchange(send_time_, {});
    return true;
}

void UngrainContext::drain()
{
    if (chain_)
        chain_->drain();
}

void UngrainContext::reset()
{
    sent_.clear();
    head_start_.discard();
    if (chain_)
        chain_->discard();
    device_->finish();
    in_.clear();
    out_.clear();
}

void UngrainContext::set(std::string lines)
{
    std::ranges::replace(lines, ';', '\n');
    std::vector<std::string> settings;
    std::istringstream stream(lines);
    for (std::string line; std::getline(stream >> std::ws, line);)
        settings.push_back(line.erase(line.find_last_not_of(" \t\r") + 1));
    ChainConfig next = config::change_chain(config_, config::Overrides(settings, "set"));

    if (chain_ && next.builds_like(chain_->config())) {
        successor_.reset();
        chain_->change(next);
    } else if (chain_) {
        auto successor = std::make_unique<Chain>(*device_, next, chain_->size());
        successor->warm_up();
        successor_ = std::move(successor);
    }
    config_ = std::move(next);
}

UngrainStats UngrainContext::stats()
{
    const Hop hop = in_.hop();
    route_ = hop.describe();
    stage_ids_.clear();
    stage_ms_.clear();
    if (chain_ && time_stages_ && timed_frames_ > 0) {
        chain_->costs(costs_);
        for (const Chain::Cost& cost : costs_) {
            stage_ids_.push_back(cost.id.c_str());
            stage_ms_.push_back(1e-6 * static_cast<double>(cost.meter.nanoseconds) /
                                static_cast<double>(timed_frames_));
        }
    }
    UngrainStats stats{.device = device_->info().name.c_str(),
                       .route = route_.c_str(),
                       .warning = warning_.c_str(),
                       .copies = static_cast<size_t>(hop.copies),
                       .stage_count = stage_ids_.size(),
                       .stage_ids = stage_ids_.data(),
                       .stage_ms = stage_ms_.data(),
                       .frames = frames_,
                       .frame_ms = std::chrono::duration<double, std::milli>(frame_time_).count()};
    if (chain_ && chain_->knows_noise()) {
        const FrameNoise noise = chain_->noise();
        std::ranges::copy(noise.luma.sigma, stats.luma_sigma);
        std::ranges::copy(noise.chroma.sigma, stats.chroma_sigma);
    }
    return stats;
}
