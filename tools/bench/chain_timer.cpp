#include "tools/bench/chain_timer.h"

#include <algorithm>
#include <chrono>

namespace ungrain::bench {

ChainTimer::ChainTimer(Device& device, const ChainConfig& config, FrameLoop& loop)
    : device_(device), loop_(loop),
      layout_(Layout::packed(PixelFormat::Nv12, config.output_size(loop.format.layout.size))),
      out_(device, layout_.bytes()), other_bytes_(device.buffer_bytes()),
      chain_(device, config, loop.format.layout.size)
{
    // The memory may hold an earlier timer's picture, which would hide samples that this one leaves out.
    out_.buffer().clear(device.queue());
}

double ChainTimer::time(int frames, const Step& step)
{
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < frames; ++i)
        step(next_frame());
    device_.finish();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() /
           frames;
}

std::vector<double> ChainTimer::time_rounds(int frames, const Step& step)
{
    std::vector<double> times(kRounds);
    std::ranges::generate(times, [&] { return time(frames, step); });
    return times;
}

ChainTimer::Step ChainTimer::filter()
{
    return [this](SharedBuffer& in) { chain_.enqueue(source(in), target()); };
}

ChainTimer::Step ChainTimer::round_trip()
{
    return [this](SharedBuffer& in) {
        in.to_device();
        chain_.enqueue(source(in), target());
        out_.to_host();
        device_.finish();
    };
}

Frame ChainTimer::source(SharedBuffer& in) const
{
    Frame frame = loop_.format.layout.frame(in.buffer(), loop_.format.color);
    frame.info = loop_.format.frame_info(sequence_);
    frame.info.gain = loop_.gain;
    return frame;
}

Frame ChainTimer::target() const
{
    return layout_.frame(out_.buffer(), loop_.format.color);
}

/// Goes back and forth through the loop, so that it has no cut.
SharedBuffer& ChainTimer::next_frame()
{
    const size_t period = std::max<size_t>(2 * loop_.frames.size() - 2, 1);
    const size_t phase = sequence_++ % period;
    return loop_.frames[std::min(phase, period - phase)];
}

int frames_in_round(double ms)
{
    constexpr double kRoundMs = 300;
    return static_cast<int>(std::clamp(kRoundMs / ms, 4.0, 1000.0));
}

double median(std::vector<double> values)
{
    std::ranges::sort(values);
    return values[values.size() / 2];
}

} // namespace ungrain::bench
