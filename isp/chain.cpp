#include "isp/chain.h"

#include <algorithm>
#include <climits>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"
#include "isp/pixel_format.h"
#include "isp/section.h"

namespace ungrain {
namespace {

/// Whether the metadata show a discontinuity between two frames.
bool starts_afresh(const FrameInfo& last, const FrameInfo& next)
{
    constexpr double kLongGapNs = 1e9;
    constexpr double kLargeStep = 1.5;
    // Long exposures also give long gaps in time, but without a gap in the sequence numbers.
    if (next.sequence < last.sequence ||
        (next.sequence - last.sequence > 2 &&
         static_cast<double>(next.timestamp_ns) - static_cast<double>(last.timestamp_ns) > kLongGapNs))
        return true;
    const auto exposure = [](const FrameInfo& info) {
        return info.gain.value_or(1) * info.exposure_us.value_or(1);
    };
    return exposure(next) > kLargeStep * exposure(last) || exposure(last) > kLargeStep * exposure(next);
}

void check_frame(const Frame& frame, Size size, std::string_view role)
{
    if (frame.size != size)
        throw Error(fmt::format("the {} is {}x{}, and the chain needs {}x{}", role, frame.size.width,
                                frame.size.height, size.width, size.height));
    if (frame.sampling == Sampling::Yuv420 &&
        (frame.y.step != 1 || frame.u.step != frame.v.step || frame.u.step > 2))
        throw Error(fmt::format("the {} is neither planar nor has interleaved chroma", role));
    const std::array planes{frame.y, frame.u, frame.v};
    for (size_t i = 0; i < planes.size(); ++i) {
        const auto& [buffer, offset, stride, step] = planes[i];
        const auto [columns, rows] = component_size(frame.sampling, size, i);
        const uint64_t row = uint64_t{1} * (columns - 1) * step + 1;
        // Kernels count bytes in 32 bits.
        const uint64_t room = buffer ? std::min<uint64_t>(buffer->size(), INT_MAX) : 0;
        if (step < 1 || stride < row || std::max(offset, stride) > room ||
            offset + uint64_t{stride} * (rows - 1) + row > room)
            throw Error(fmt::format("plane {} of the {} has {} rows of {} bytes at offset {} and stride {}, "
                                    "which do not fit its buffer of {} bytes",
                                    i, role, rows, row, offset, stride, room));
    }
}

} // namespace

struct Chain::Impl {
    Section::Shared shared;
    ChainConfig config;
    std::deque<Section> sections;
    FrameInfo last;
    bool fresh = false; ///< The next frame starts without history.
    bool draining = false;
    bool queued = false; ///< Launches that refer to our meters and buffers may be under way.

    /// Moves frames on until one is ready in the last section, or none can move.
    void advance()
    {
        bool before_is_empty = true;
        for (size_t i = 0; i + 1 < sections.size(); ++i) {
            Section& section = sections[i];
            const bool next_has_room = sections[i + 1].waiting <= sections[i + 1].delay;
            if (next_has_room && section.waiting > (draining && before_is_empty ? 0 : section.delay))
                section.run(sections[i + 1]);
            before_is_empty = before_is_empty && section.waiting == 0;
        }
    }
};

Chain::Chain(Queue& queue, const ChainConfig& config, Size size) : impl_(new Impl{{&queue}, config})
{
    config.output_size(size); // Called for its error, which says where a bad crop was configured.
    auto& sections = impl_->sections;
    sections.emplace_back(impl_->shared, config.noise, size, nullptr);
    for (const StageConfig* stage : config.enabled_stages()) {
        if (const Section& last = sections.back(); !last.takes(*stage))
            sections.emplace_back(impl_->shared, config.noise, last.output_size, &last);
        sections.back().add(*stage);
    }
    for (Section& section : sections)
        section.allocate();
}

Chain::~Chain()
{
    if (!impl_->queued)
        return;
    try {
        impl_->shared.queue->charge(nullptr);
        impl_->shared.queue->finish();
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the queue's next user meets the error
    }
}

const ChainConfig& Chain::config() const
{
    return impl_->config;
}

Size Chain::size() const
{
    return impl_->sections.front().size;
}

Size Chain::output_size() const
{
    return impl_->sections.back().output_size;
}

int Chain::delay() const
{
    size_t frames = 0;
    for (const Section& section : impl_->sections)
        frames += section.delay;
    return static_cast<int>(frames);
}

int Chain::held() const
{
    size_t frames = 0;
    for (const Section& section : impl_->sections)
        frames += section.waiting;
    return static_cast<int>(frames);
}

void Chain::warm_up(PixelFormat input)
{
    Section::Shared& shared = impl_->shared;
    impl_->queued = true;
    for (Section& section : impl_->sections)
        section.warm_up();
    if (info_of(input).sampling != Sampling::Yuv420) {
        const Layout layout = Layout::packed(input, size());
        Buffer foreign(shared.queue->device(), layout.bytes());
        foreign.clear(*shared.queue);
        ScratchFrame converted(*shared.queue, size());
        shared.copy(layout.frame(foreign), converted.frame());
        impl_->sections.front().receive(layout.frame(foreign), true); // It allocates for the conversion.
        shared.queue->finish();
    }
    impl_->queued = false;
    discard();
    shared.noise_meter = shared.copy_meter = {};
}

void Chain::feed(const Frame& in)
{
    if (ready())
        throw std::logic_error("a frame was fed before the last was taken");
    check_frame(in, size(), "input");
    const bool fresh = starts_afresh(std::exchange(impl_->last, in.info), in.info) || impl_->fresh;
    impl_->fresh = impl_->draining = false;
    impl_->queued = true;
    impl_->sections.front().receive(in, fresh);
    impl_->advance();
}

void Chain::drain()
{
    impl_->draining = true;
}

bool Chain::ready() const
{
    return held() > (impl_->draining ? 0 : delay());
}

FrameInfo Chain::take(const Frame& out)
{
    if (!ready())
        throw std::logic_error("no frame is ready");
    if (out.sampling != Sampling::Yuv420)
        throw Error("a chain writes only 4:2:0, as NV12 or I420");
    check_frame(out, output_size(), "output");
    Section& last = impl_->sections.back();
    while (last.waiting <= last.delay && std::cmp_less(last.waiting, held()))
        impl_->advance();
    return last.run(out);
}

std::optional<FrameInfo> Chain::enqueue(const Frame& in, const Frame& out)
{
    feed(in);
    return ready() ? std::optional(take(out)) : std::nullopt;
}

void Chain::change(const ChainConfig& config)
{
    if (!config.builds_like(impl_->config)) {
        Chain successor(*impl_->shared.queue, config, size());
        change(successor);
        return;
    }
    impl_->config = config;
    const auto stages = config.enabled_stages();
    auto stage = stages.begin();
    for (Section& section : impl_->sections)
        for (Section::Step& step : section.steps)
            step.config = **stage++;
}

void Chain::change(Chain& successor)
{
    if (held() > 0)
        throw std::logic_error("a chain was rebuilt before it was drained");
    std::swap(impl_, successor.impl_);
    Impl& old = *successor.impl_;
    impl_->last = old.last;
    impl_->fresh = old.fresh;
    impl_->shared.queue = old.shared.queue;
    impl_->shared.timing = old.shared.timing;
    if (impl_->config.noise == old.config.noise)
        std::swap(impl_->sections.front().noise_model, old.sections.front().noise_model);
    for (Section& section : impl_->sections)
        for (Section& other : old.sections)
            for (Section::Step& step : section.steps)
                for (Section::Step& kept : other.steps)
                    if (section.size == other.size && step.config.builds_like(kept.config))
                        std::swap(step.stage, kept.stage);
}

void Chain::reset()
{
    impl_->fresh = true;
}

void Chain::discard()
{
    reset();
    for (Section& section : impl_->sections)
        section.waiting = 0;
}

FrameNoise Chain::noise() const
{
    const auto& sections = impl_->sections;
    const auto found = std::ranges::find_if(sections, &Section::knows_noise);
    return (found == sections.end() ? sections.front() : *found).noise_model->read();
}

bool Chain::knows_noise() const
{
    return std::ranges::any_of(impl_->sections, &Section::knows_noise);
}

std::vector<Chain::Cost> Chain::costs() const
{
    std::vector<Cost> all;
    costs(all);
    return all;
}

void Chain::costs(std::vector<Cost>& into) const
{
    size_t count = 0;
    const auto add = [&](std::string_view id, const Meter& meter) {
        Cost& cost = count < into.size() ? into[count] : into.emplace_back();
        cost.id = id;
        cost.meter = meter;
        ++count;
    };
    if (impl_->shared.noise_meter.launches > 0)
        add("noise", impl_->shared.noise_meter);
    for (const Section& section : impl_->sections)
        for (const Section::Step& step : section.steps)
            add(step.config.id, step.meter);
    if (impl_->shared.copy_meter.launches > 0)
        add("copy", impl_->shared.copy_meter);
    into.resize(count);
}

void Chain::set_timing(bool on)
{
    impl_->shared.timing = on;
}

} // namespace ungrain
