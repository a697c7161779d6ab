#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "isp/frame.h"
#include "isp/noise/noise.h"
#include "isp/params.h"

namespace ungrain {

class Device;

/// What a stage is asked to do with one frame.
struct Job {
    const Params& params;
    Planes planes; ///< The planes to write.
    Frame in;
    Frame out;
    Noise noise; ///< What is left of it in `in`.
};

/// One filter. It allocates and compiles when it is made; for a frame it only enqueues.
class Stage {
public:
    virtual ~Stage() = default;

    /// The planes that these parameters change. The chain passes the others on without a copy.
    virtual Planes planes(const Params& params) const = 0;
    virtual void enqueue(const Job& job) = 0;

    /// What the last enqueue() did to the noise, for the stages that follow.
    virtual NoiseEffect effect(const Params& /*params*/) const { return {}; }
    /// Forgets earlier frames.
    virtual void reset() {}
    /// Runs every kernel once. The job has both planes, whatever the strengths.
    virtual void warm_up(const Job& job) { enqueue(job); }
};

struct StageType {
    std::string_view name;
    std::string_view summary;
    std::vector<ParamSpec> table;
    std::unique_ptr<Stage> (*make)(Device&, const Params&, Size);
};

template <class T>
std::unique_ptr<Stage> make_stage(Device& device, const Params& params, Size size)
{
    return std::make_unique<T>(device, params, size);
}

/// Every kind of stage, in the order of the reference.
std::span<const StageType* const> stage_types();
/// Null if there is none of that name.
const StageType* find_stage_type(std::string_view name);

} // namespace ungrain
