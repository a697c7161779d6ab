#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "isp/frame.h"
#include "isp/noise/profile.h"
#include "isp/opencl/device.h"
#include "isp/stage.h"

namespace ungrain {

struct StageConfig {
    const StageType* type;
    std::string id; ///< Unique in its chain; the type's name unless the user chose another.
    Params params;
    bool enabled = true; ///< A disabled stage keeps its values, and is left out of the chain.

    /// Whether the two differ at most in values that kernels take as arguments.
    bool builds_like(const StageConfig& other) const;
    bool operator==(const StageConfig&) const = default;
};

/// Shows the input in place of the result: not at all, everywhere, or in the left half. The stages still run.
enum class Preview { Off, Bypass, Split };
inline constexpr std::array<std::string_view, 3> kPreviewNames{"off", "bypass", "split"};

struct ChainConfig {
    std::vector<StageConfig> stages;
    NoiseConfig noise;
    Preview preview = Preview::Off; ///< Only ever set live, so no part of the YAML.

    /// Whether a change from one to the other needs nothing to be allocated or compiled.
    bool builds_like(const ChainConfig& other) const;
    /// Whether anything depends on the gain that the source reports.
    bool follows_gain() const;
    bool operator==(const ChainConfig&) const = default;
};

/// The stages of a configuration, built for one device and frame size. One thread uses it at a time.
class Chain {
public:
    struct Cost {
        std::string id; ///< A stage's, or that of work the chain adds itself, "noise" and "copy".
        Meter meter;
    };

    Chain(Device& device, const ChainConfig& config, Size size);
    ~Chain();

    Size size() const;
    const ChainConfig& config() const;

    /// Runs every kernel once and waits, since some drivers generate code at the first launch.
    void warm_up(PixelFormat input = PixelFormat::Nv12);

    /// Queues the work that turns `in` into `out`; Device::finish() or a Fence tells when it is done.
    /// The two must not overlap. `in` may be of any sampling. It is only read, and `out` only written, each
    /// by the stages themselves.
    void enqueue(const Frame& in, const Frame& out);

    /// Takes effect from the next frame. Stages that need no rebuilding keep their history; any others are
    /// built now.
    void change(const ChainConfig& config);
    /// The same with a chain that was built beforehand, for this device and size. It is left with the parts
    /// that this no longer needs, and can only be destroyed.
    void change(Chain& successor);

    /// Forgets all earlier frames.
    void reset();

    /// Waits for the device, and returns the noise in the last input. Meaningless if no strength is in sigma.
    FrameNoise noise() const;
    /// Whether the last frame's noise was needed.
    bool knows_noise() const;

    /// Totals since the chain was made or warmed up. Times accrue in Device::finish(), while timing is on.
    std::vector<Cost> costs() const;
    /// The same into a vector that is used again, and so needs no allocation.
    void costs(std::vector<Cost>& into) const;
    /// Off at first, because asking for every kernel's time slows a fast GPU.
    void set_timing(bool on);

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

} // namespace ungrain
