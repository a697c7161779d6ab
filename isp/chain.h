#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isp/chain_config.h"

namespace ungrain {

/// The stages of a configuration, built for one device and frame size. One thread uses it at a time.
///
/// Every frame that is fed comes out once, in order and with its own metadata, delay() frames later. All
/// calls only queue work; Queue::finish() or a Fence tells when it is done.
class Chain {
public:
    struct Cost {
        std::string id; ///< A stage's id, or "noise" or "copy" for work that the chain adds itself.
        Meter meter;
    };

    /// All its work goes to `queue`, which outlives it.
    Chain(Queue& queue, const ChainConfig& config, Size size);
    Chain(Device& device, const ChainConfig& config, Size size) : Chain(device.queue(), config, size) {}
    ~Chain();

    const ChainConfig& config() const;
    Size size() const;
    Size output_size() const;
    int delay() const;
    /// The frames that were fed and not yet taken.
    int held() const;

    /// Runs every kernel once and waits, since some drivers generate code at the first launch.
    void warm_up(PixelFormat input = PixelFormat::Nv12);

    /// Takes in a frame of any sampling, which is only read. A frame that is ready must be taken before the
    /// next is fed, and `in` stays in use until then. Throws an Error if it does not suit the chain, or does
    /// not fit its buffers.
    void feed(const Frame& in);
    /// No frames follow for now, so all that are held become ready, one after another.
    void drain();
    bool ready() const;
    /// Writes the oldest frame, which is ready, and returns its metadata. `out` is 4:2:0, does not overlap an
    /// input, and is not read. Throws an Error as feed() does.
    FrameInfo take(const Frame& out);
    /// feed(), and take() if a frame is ready.
    std::optional<FrameInfo> enqueue(const Frame& in, const Frame& out);

    /// Takes effect from the next frame. Stages that need no rebuilding keep their history. Any others are
    /// built now, and in that case the chain must hold no frames.
    void change(const ChainConfig& config);
    /// The same, but with a chain that was built in advance for this device and size, and has no work
    /// pending. `successor` receives the parts that are no longer needed, and can then only be destroyed.
    void change(Chain& successor);

    /// Makes the next frame start without history.
    void reset();
    /// The same, and drops the frames that are held.
    void discard();

    /// Waits for the device, and returns the noise in the last input. Meaningless unless knows_noise().
    FrameNoise noise() const;
    /// Whether the noise was estimated for the last frame, which happens only if a stage needs it.
    bool knows_noise() const;

    /// Totals since the chain was made or warmed up. Times accrue in Queue::finish(), while timing is on.
    std::vector<Cost> costs() const;
    /// The same, but reuses the caller's vector to avoid allocating.
    void costs(std::vector<Cost>& into) const;
    /// Off at first, because asking for every kernel's time slows a GPU.
    void set_timing(bool on);

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

} // namespace ungrain
