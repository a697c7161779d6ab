#include "tools/autotune/material.h"

#include <algorithm>

#include "isp/noise/model.h"

namespace ungrain::autotune {

namespace {

/// A take starts in the middle of a clip, where exposure has settled, but no later than this.
constexpr uint64_t kMostSkipped = 150;
constexpr size_t kTimedFrames = 4;

} // namespace

Material load_material(Device& device, ClipReader& clip, ClipReader* reference, std::optional<double> gain)
{
    const ClipFormat& format = clip.format();
    Cropper cropper(device, format.layout.size);
    const auto crop = [&](const ClipFormat& of, SharedBuffer& buffer) {
        buffer.to_device();
        return cropper.crop(of.layout.frame(buffer.buffer(), of.color));
    };
    SharedBuffer noisy(device, format.layout.bytes());
    SharedBuffer clean(device, reference ? reference->format().layout.bytes() : 1);
    NoiseModel meter(device.queue(), {}, format.layout.size);
    uint64_t length = clip.frame_count().value_or(0);
    if (reference)
        length = std::min(length, reference->frame_count().value_or(0));
    const uint64_t first = std::min(length > kTakeFrames ? (length - kTakeFrames) / 2 : 0, kMostSkipped);

    Material material{{cropper.size(), format.color}, {format}};
    for (uint64_t number = 0; number < first + kTakeFrames && clip.read(noisy.memory()); ++number) {
        if (reference && !reference->read(clean.memory())) {
            if (number == 0)
                reference->fail_no_frames();
            break;
        }
        if (number < first)
            continue;
        Take::Pair& pair =
            material.take.frames.emplace_back(Take::Pair{crop(format, noisy), {}, clip.info()});
        if (gain)
            pair.info.gain = gain;
        if (reference) {
            pair.clean = crop(reference->format(), clean);
        } else {
            meter.describe(device.queue(), cropper.whole());
            material.noise = meter.read();
        }
        if (material.loop.frames.size() < kTimedFrames)
            std::ranges::copy(
                noisy.memory(),
                material.loop.frames.emplace_back(device, noisy.memory().size()).memory().begin());
    }
    if (material.take.frames.empty())
        clip.fail_no_frames();
    material.loop.gain = material.take.frames.back().info.gain;
    return material;
}

} // namespace ungrain::autotune
