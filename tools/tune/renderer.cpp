#include "tools/tune/renderer.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace ungrain::tune {

namespace {

using Clock = std::chrono::steady_clock;

// Of the 300 ms in which a change should show; the rest is for the transfer and the browser.
constexpr double kRunUpMs = 110;
// How often the page hears of progress.
constexpr double kPartMs = 250;
constexpr size_t kRecentBytes = 64 << 20;
constexpr size_t kTimeSamples = 15;

double ms_since(Clock::time_point start)
{
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

Layout planar_layout(const ClipFormat& clip)
{
    return Layout::packed(PixelFormat::I420, clip.layout.size);
}

} // namespace

Renderer::Import::Import(Device& device, const ClipFormat& clip)
    : format(clip), raw(device, clip.layout.bytes()), planar(device, planar_layout(clip).bytes())
{
}

/// Once it is I420.
Frame Renderer::Import::frame()
{
    ClipFormat imported = format;
    imported.layout = planar_layout(format);
    return imported.frame(planar);
}

Renderer::Renderer(Device& device, Clips clips)
    : device_(device), clips_(std::move(clips)), layout_(planar_layout(clips_.near.format())),
      input_(device, clips_.near.format()), noise_(device.queue(), {}, layout_.size)
{
    if (clips_.reference)
        reference_.emplace(device, clips_.reference->format());
}

Renderer::Result Renderer::render(const ChainConfig& config, int frame, bool exact)
{
    const uint64_t ticket = ++latest_;
    const std::lock_guard lock(mutex_);
    if (latest_ != ticket)
        return {.stale = true};
    configure(config);
    if (const auto known = std::ranges::find(recent_, frame, &Picture::frame); known != recent_.end())
        return {*known};

    const int first = exact ? 0 : std::max(frame - run_up(), 0);
    if (next_ > frame || next_ < first || (exact && first_ > 0))
        restart(first);
    const auto start = Clock::now();
    while (latest_ == ticket) {
        const FrameInfo info = advance(frame - next_ > Clips::kLongestRunUp ? clips_.onward : clips_.near);
        if (next_ > frame)
            return {develop(info)};
        if (exact && ms_since(start) > kPartMs)
            return {.done = next_};
    }
    return {.stale = true};
}

void Renderer::configure(const ChainConfig& config)
{
    if (chain_ && chain_->config() == config)
        return;
    recent_.clear();
    stage_ms_.clear();
    if (chain_ && chain_->config().builds_like(config)) {
        chain_->change(config);
    } else {
        // If this fails there is no chain, and the next request builds one.
        chain_.emplace(device_, config, layout_.size);
        output_layout_ = Layout::packed(PixelFormat::I420, chain_->output_size());
        output_.emplace(device_, output_layout_.bytes());
        aligner_.emplace(device_.queue(), config, layout_.size);
        chain_->warm_up();
        chain_->set_timing(true);
    }
    restart(0);
}

void Renderer::restart(int first)
{
    chain_->discard();
    noise_.reset();
    first_ = next_ = fed_ = first;
}

int Renderer::run_up() const
{
    return static_cast<int>(
        std::clamp<double>(kRunUpMs / std::max(frame_ms_, 1.0) - 1, 1, Clips::kLongestRunUp));
}

Frame Renderer::import(Import& into, const FrameWindow::Entry& entry)
{
    if (!copier_)
        copier_.emplace(device_);
    Frame frame = into.frame();
    frame.info = entry.info;
    into.raw.write(entry.bytes);
    copier_->enqueue(device_.queue(), into.format.frame(into.raw), frame);
    return frame;
}

void Renderer::feed(FrameWindow& clip)
{
    Frame in = import(input_, clip.at(fed_));
    if (clips_.gain)
        in.info.gain = clips_.gain;
    noise_.describe(device_.queue(), in);
    device_.finish();
    chain_->feed(in);
    ++fed_;
}

FrameInfo Renderer::advance(FrameWindow& clip)
{
    const auto before = chain_->costs();
    while (!chain_->ready())
        fed_ < clip.count() ? feed(clip) : chain_->drain();
    const auto start = Clock::now();
    const FrameInfo info = chain_->take(output_layout_.frame(*output_, input_.format.color));
    device_.finish();
    frame_ms_ = frame_ms_ > 0 ? std::lerp(frame_ms_, ms_since(start), 0.3) : ms_since(start);

    // A frame without history is cheaper than the others, so it counts only until there is another.
    const bool fresh = next_ == first_;
    if (!fresh || stage_ms_.empty()) {
        for (const Chain::Cost& cost : chain_->costs()) {
            const auto earlier = std::ranges::find(before, cost.id, &Chain::Cost::id);
            const uint64_t spent = earlier == before.end() ? 0 : earlier->meter.nanoseconds;
            std::deque<double>& samples = stage_ms_[cost.id];
            if (samples.size() == kTimeSamples || (samples.size() == 1 && next_ == first_ + 1))
                samples.pop_front();
            samples.push_back(static_cast<double>(cost.meter.nanoseconds - spent) / 1e6);
        }
    }
    ++next_;
    return info;
}

std::vector<StageTime> Renderer::times() const
{
    std::vector<StageTime> medians;
    for (const Chain::Cost& cost : chain_->costs()) {
        const auto found = stage_ms_.find(cost.id);
        if (found == stage_ms_.end())
            continue;
        std::deque<double> samples = found->second;
        std::ranges::sort(samples);
        medians.push_back({cost.id, samples[(samples.size() - 1) / 2]});
    }
    return medians;
}

std::vector<uint8_t> Renderer::fetch_output()
{
    std::vector<uint8_t> bytes(output_->size());
    output_->read(bytes);
    device_.finish();
    return bytes;
}

/// This overwrites the output.
std::vector<uint8_t> Renderer::fetch_aligned(Import& clip)
{
    copier_->enqueue(device_.queue(), aligner_->enqueue(clip.frame()), output_layout_.frame(*output_));
    return fetch_output();
}

void Renderer::add_scores(Picture& picture)
{
    import(*reference_, clips_.reference->at(picture.frame));
    const std::vector<uint8_t> clean = fetch_aligned(*reference_);
    const auto score_of = [&](const std::vector<uint8_t>& planes) {
        return score(host_picture(output_layout_, planes), host_picture(output_layout_, clean));
    };
    picture.input_scores = score_of(picture.input);
    picture.output_scores = score_of(picture.output);
}

std::shared_ptr<const Picture> Renderer::develop(const FrameInfo& info)
{
    if (chain_->delay() > 0)
        import(input_, clips_.near.at(next_ - 1));
    std::vector<uint8_t> output = fetch_output();
    auto picture =
        std::make_shared<Picture>(Picture{next_ - 1, first_, info, output_layout_.size, fetch_aligned(input_),
                                          std::move(output), noise_.read(), times()});
    if (reference_ && picture->frame < clips_.reference->count())
        add_scores(*picture);
    if (first_ == 0) {
        while (!recent_.empty() && (recent_.size() + 1) * 2 * output_layout_.bytes() > kRecentBytes)
            recent_.pop_front();
        recent_.push_back(picture);
    }
    return picture;
}

} // namespace ungrain::tune
