#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

#include "isp/frame.h"
#include "isp/noise/noise.h"
#include "isp/opencl/device.h"
#include "isp/params.h"

namespace ungrain {

/// What a stage is asked to do with one frame.
struct Job {
    Queue& queue;
    const Params& params;
    Planes planes; ///< The planes to write.
    Frame in;
    Frame out;
    Noise noise; ///< The noise that remains in `in`.
    /// The inputs after `in`, for a stage that delays. There are fewer before a discontinuity and at the end
    /// of the stream.
    std::span<const Frame> ahead = {};
    bool needs_effect = true; ///< A later stage uses the noise estimate, so effect() will be called.
};

/// One filter. It allocates and compiles when it is made; for a frame it only enqueues.
class Stage {
public:
    virtual ~Stage() = default;

    /// The planes that these parameters change. The chain passes the others on without a copy. A stage that
    /// changes the size is given both.
    virtual Planes planes(const Params& params) const = 0;
    virtual void enqueue(const Job& job) = 0;

    /// What the last enqueue() did to the noise, for the stages that follow.
    virtual NoiseEffect effect(const Params& /*params*/) const { return {}; }
    /// Forgets earlier frames.
    virtual void reset() {}
    /// Runs every kernel once. The job has both planes, whatever the strengths.
    virtual void warm_up(const Job& job) { enqueue(job); }
};

/// The properties of a stage type. Tools can query them without a device.
struct StageTraits {
    bool denoises = false;      ///< Its result can be scored against a clean reference.
    bool keeps_history = false; ///< A result depends on earlier frames.
    bool pointwise = false;     ///< A result depends on no neighbouring pixel.
    /// The stage moves pixels, as any change of size does. The noise is estimated again after it, and a
    /// before/after comparison passes the input through it too.
    bool moves = false;

    // These two may read only the parameters whose change rebuilds the stage.

    /// How many later frames it waits for. The chain holds them.
    int (*delay)(const Params&) = [](const Params&) { return 0; };
    /// The output size for an input size. Throws a ConfigError if the stage cannot accept that input.
    Size (*output_size)(const Params&, Size) = [](const Params&, Size input) { return input; };
};

struct StageType {
    std::string_view name;
    std::string_view summary;
    std::vector<ParamSpec> table;
    /// Creates a stage for an input size. Any set-up work goes to the queue.
    std::unique_ptr<Stage> (*make)(Queue&, const Params&, Size);
    StageTraits traits;
};

/// T's constructor takes the queue last, if it needs it.
template <class T>
std::unique_ptr<Stage> make_stage(Queue& queue, const Params& params, Size size)
{
    if constexpr (std::is_constructible_v<T, Device&, const Params&, Size, Queue&>)
        return std::make_unique<T>(queue.device(), params, size, queue);
    else
        return std::make_unique<T>(queue.device(), params, size);
}

/// Every kind of stage, in the order of the reference.
std::span<const StageType* const> stage_types();
/// Null if there is none of that name.
const StageType* find_stage_type(std::string_view name);
/// Adds a kind, which outlives all chains. Call it before any configuration is read.
void add_stage_type(const StageType& type);

} // namespace ungrain
