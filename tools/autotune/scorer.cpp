#include "tools/autotune/scorer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "media/metrics/samples.h"

namespace ungrain::autotune {

namespace {

constexpr int kStripeRows = 8;

std::vector<size_t> first_frames(size_t count)
{
    std::vector<size_t> frames(count);
    std::iota(frames.begin(), frames.end(), 0);
    return frames;
}

struct SquaredError {
    uint64_t sum = 0;
    uint64_t count = 0;

    void add_row(const Samples& a, const Samples& b, int y)
    {
        const uint8_t* from = a.data + y * a.stride;
        const uint8_t* to = b.data + y * b.stride;
        const int width = a.size.width;
        int row = 0;
        for (int x = 0; x < width; ++x)
            row += (from[x] - to[x]) * (from[x] - to[x]);
        sum += row;
        count += width;
    }

    /// At most 100 dB, so that equal pictures have a figure too.
    double psnr() const
    {
        return -10 * std::log10(std::max(static_cast<double>(sum) / static_cast<double>(count) / (255 * 255),
                                         1e-10));
    }
};

/// Whether a frame's result depends on others. The measuring of the noise does too.
bool needs_neighbours(const StageConfig& stage)
{
    const StageTraits& traits = stage.type->traits;
    return stage.enabled && traits.denoises &&
           (traits.keeps_history || traits.delay(stage.params) > 0 || stage.params.follows_noise());
}

} // namespace

Scorer::Scorer(Device& device, const Take& take, const ChainConfig& start)
    : device_(device), take_(take), out_(device, take.layout().bytes()),
      chain_(device, {.noise = start.noise}, take.size)
{
    for (const Take::Pair& frame : take.frames) {
        SharedBuffer& buffer = noisy_.emplace_back(device, frame.noisy.size());
        std::ranges::copy(frame.noisy, buffer.memory().begin());
        buffer.to_device();
    }
    const size_t count = take.frames.size();
    const size_t tuned = std::max<size_t>(count * 5 / 8, 1);
    held_out_ = {first_frames(count), count > 1 ? tuned : 0};
    // A camera runs for hours, so the first frames, which have no history, should not decide.
    tuning_ = {first_frames(tuned), tuned / 3};
    if (tuned > 3 && std::ranges::none_of(start.stages, needs_neighbours))
        tuning_ = {{0, tuned / 2, tuned - 1}};
}

void Scorer::use(const Stages& stages)
{
    ChainConfig config{stages, chain_.config().noise};
    std::erase_if(config.stages, [](const StageConfig& stage) { return !stage.type->traits.denoises; });
    chain_.change(config);
    chain_.reset();
}

/// The next result of a pass, of which `fed` frames have gone into the chain.
std::span<const uint8_t> Scorer::filter(const Pass& pass, size_t& fed)
{
    for (; !chain_.ready() && fed < pass.frames.size(); ++fed) {
        Frame in = take_.layout().frame(noisy_[pass.frames[fed]].buffer(), take_.color);
        in.info = take_.frames[pass.frames[fed]].info;
        chain_.feed(in);
    }
    if (!chain_.ready())
        chain_.drain();
    chain_.take(take_.layout().frame(out_.buffer(), take_.color));
    out_.to_host();
    device_.finish();
    return out_.memory();
}

Quality Scorer::score(const Stages& stages, const Pass& pass, int stripe)
{
    use(stages);
    SquaredError luma;
    SquaredError chroma;
    for (size_t i = 0, fed = 0; i < pass.frames.size(); ++i) {
        const HostPicture result = host_picture(take_.layout(), filter(pass, fed));
        if (i < pass.unscored)
            continue;
        const HostPicture clean = host_picture(take_.layout(), take_.frames[pass.frames[i]].clean);
        for (int y = 0; y < take_.size.height; ++y) {
            if (take_.frames.size() == 1 && y / kStripeRows % 2 != stripe)
                continue;
            luma.add_row(result[0], clean[0], y);
            if (y % 2 == 0) {
                chroma.add_row(result[1], clean[1], y / 2);
                chroma.add_row(result[2], clean[2], y / 2);
            }
        }
    }
    return {luma.psnr(), chroma.psnr()};
}

} // namespace ungrain::autotune
