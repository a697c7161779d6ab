// Two stages that use the parts of the stage contract that no shipped stage does. Linking this file adds
// them.

#include "base/error.h"
#include "isp/frame_copier.h"
#include "isp/stage.h"

namespace ungrain::test {
namespace {

class Copying : public Stage {
public:
    Copying(Device& device, const Params& /*params*/, Size /*size*/) : copier_(device) {}
    Planes planes(const Params& /*params*/) const override { return {true, true}; }

protected:
    FrameCopier copier_;
};

/// Keeps the left half of every other row.
class Halve : public Copying {
public:
    using Copying::Copying;

    void enqueue(const Job& job) override
    {
        Frame in = job.in;
        in.size = job.out.size;
        for (Plane* plane : {&in.y, &in.u, &in.v})
            plane->stride *= 2;
        copier_.enqueue(job.queue, in, job.out);
    }

    static Size output_size(const Params& /*params*/, Size input)
    {
        if (std::min(input.width, input.height) < 2 * kMinSide)
            throw ConfigError("the frame is too small to halve");
        return {input.width / 2, input.height / 2};
    }
};

/// Keeps a frame's luma, and gives it the chroma of the latest frame that it can see.
class Wait : public Copying {
public:
    using Copying::Copying;

    void enqueue(const Job& job) override
    {
        copier_.enqueue(job.queue, job.in, job.out, {.luma = true});
        copier_.enqueue(job.queue, job.ahead.empty() ? job.in : job.ahead.back(), job.out, {.chroma = true});
    }
};

[[maybe_unused]] const bool kAdded = [] {
    static const StageType kHalve{
        "halve", "", {}, make_stage<Halve>, {.moves = true, .output_size = Halve::output_size}};
    static const StageType kWait{"wait",
                                 "",
                                 {{"frames", ParamType::Integer, 0, 6, 1, "", ""}},
                                 make_stage<Wait>,
                                 {.delay = [](const Params& params) { return params.integer("frames"); }}};
    add_stage_type(kHalve);
    add_stage_type(kWait);
    return true;
}();

} // namespace
} // namespace ungrain::test
