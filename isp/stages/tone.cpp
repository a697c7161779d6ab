#include <array>
#include <utility>

#include "isp/coefficients.h"
#include "isp/noise/meter.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/device.h"
#include "isp/opencl/kernel.h"
#include "isp/stage.h"
#include "kernels/sizes.h"

namespace ungrain {
namespace {

class Tone : public Stage {
public:
    Tone(Device& device, const Params& /*params*/, Size size, Queue& queue)
        : grid_{NODES(size.width), 3 * NODES(size.height)},
          exposure_(device, "exposure.cl", {}, SCRATCH_OF(EXPOSURE_ARRAYS), list_schedule(device.schedule())),
          program_(device, "tone.cl", {}, {}, streaming_schedule(device.schedule())),
          average_(exposure_, "average"), smooth_(exposure_, "smooth"), plan_tone_(exposure_, "plan_tone"),
          tone_(program_, "tone"), scale_noise_(program_, "scale_noise"),
          smoothed_(device, grid_.area() * sizeof(int16_t)), nodes_{Buffer(device, smoothed_.size()),
                                                                    Buffer(device, smoothed_.size())},
          plan_(device, sizeof(TonePlan)), luma_map_(device, map_bytes(size)),
          chroma_map_(device, map_bytes(size.half()))
    {
        for (Buffer* buffer : {&nodes_[0], &nodes_[1], &luma_map_, &chroma_map_})
            buffer->clear(queue);
    }

    Planes planes(const Params& params) const override
    {
        const bool any = params.real("gain") != 1 || params.real("gamma") != 1 || params.flag("deflicker");
        return {any, any};
    }

    void enqueue(const Job& job) override
    {
        if (!job.planes.luma)
            return reset();
        const Params& params = job.params;
        const Size size = job.in.size;
        const size_t samples = size.area() + 2 * size.half().area();
        const std::tuple in{job.in.y, job.in.u, job.in.v};
        const Coefficients<float> k(job.in.color);
        now_ = 1 - now_;

        average_.run(job.queue, grid_, samples, in, size, nodes_[now_]);
        smooth_.run(job.queue, grid_, smoothed_.size(), nodes_[now_], size, smoothed_);
        plan_tone_.run(job.queue, {1, 1}, plan_.size(), nodes_[now_], nodes_[1 - now_],
                       static_cast<int>(grid_.area() / 3), int{std::exchange(fresh_, false)}, k.black,
                       k.luma_range, params.real("gain"), params.real("gamma"), int{params.flag("auto")},
                       int{params.flag("deflicker")}, plan_);
        tone_.run(job.queue, size, 2 * samples, in, job.out.y, job.out.u, job.out.v, size, smoothed_, plan_,
                  k.is_full ? 128 : 112);
        if (job.needs_effect)
            scale_noise_.run(job.queue, size, size.area() / 4 + 2 * (luma_map_.size() + chroma_map_.size()),
                             job.in.y, size, plan_, *job.noise.luma_map, luma_map_, map_layout(size).pitch,
                             *job.noise.chroma_map, chroma_map_, map_layout(size.half()).pitch);
    }

    NoiseEffect effect(const Params& params) const override
    {
        return planes(params).luma ? NoiseEffect{.luma_map = &luma_map_, .chroma_map = &chroma_map_}
                                   : NoiseEffect{};
    }

    void reset() override { fresh_ = true; }

private:
    Size grid_; ///< The nodes of the three planes, one below the other.
    Program exposure_, program_;
    Kernel average_, smooth_, plan_tone_, tone_, scale_noise_;
    Buffer smoothed_;
    std::array<Buffer, 2> nodes_; ///< Those at `now_` are the latest.
    Buffer plan_, luma_map_, chroma_map_;
    int now_ = 0;
    bool fresh_ = true;
};

} // namespace

const StageType& tone_stage()
{
    static const StageType kType{
        "tone",
        "Brightens a dark picture without banding, and steadies its brightness. Put it after the denoisers. "
        "With its defaults it does nothing, and costs nothing.",
        {
            {"gain", ParamType::Real, 0.25, 16, Amount{1}, "",
             "Multiplies the brightness above black, and amplifies colour and noise with it. Highlights are "
             "rolled off, so they lose contrast but do not clip."},
            {"gamma", ParamType::Real, 0.25, 4, Amount{1}, "",
             "A value above 1 lifts the shadows and lowers the contrast elsewhere; below 1 it deepens the "
             "shadows. Black and white do not change."},
            {"auto", ParamType::Flag, 0, 1, false, "",
             "Chooses the gain automatically, between 1 and `gain`, so raise `gain` too. It adapts to the "
             "lighting within a few seconds, and hardly reacts to passing objects."},
            {"deflicker", ParamType::Flag, 0, 1, false, "",
             "Steadies the whole frame's brightness. A small real change in the lighting then takes a few "
             "seconds to show."},
        },
        make_stage<Tone>,
        {.keeps_history = true},
    };
    return kType;
}

} // namespace ungrain
