#include <algorithm>

#include "isp/opencl/kernel.h"
#include "isp/stage.h"
#include "kernels/sizes.h"

namespace ungrain {
namespace {

class Bilateral : public Stage {
public:
    Bilateral(Device& device, const Params& params, Size /*size*/)
        : program_(device, "bilateral.cl", {{"RADIUS", params.integer("radius")}},
                   SCRATCH_OF(BILATERAL_ARRAYS(params.integer("radius"), 3))),
          luma_(program_, "bilateral_luma"), chroma_(program_, "bilateral_chroma")
    {
    }

    Planes planes(const Params& params) const override
    {
        return {params.real("luma") > 0, params.real("chroma") > 0};
    }

    void enqueue(const Job& job) override
    {
        const Params& params = job.params;
        const Size size = job.in.size;
        const Size half = size.half();
        if (job.planes.luma)
            luma_.run(job.queue, size, 2 * size.area(), job.in.y, job.out.y, size,
                      job.noise.luma(params.amount("luma")), params.real("sigma_space"));
        if (job.planes.chroma)
            chroma_.run(job.queue, half, 4 * half.area() + size.area(), job.in.u, job.in.v, job.out.u,
                        job.out.v, half, job.in.y, size, job.noise.chroma(params.amount("chroma")),
                        params.real("sigma_space"), params.real("guide"));
    }

    NoiseEffect effect(const Params& params) const override
    {
        // The window, or less if the weights have fallen off before its border.
        const float side =
            std::min(2.0F * static_cast<float>(params.integer("radius")) + 1, 3 * params.real("sigma_space"));
        return {reduction_of_mean(params.amount("luma"), 1.25F, side),
                reduction_of_mean(params.amount("chroma"), 1.4F, side)};
    }

private:
    Program program_;
    Kernel luma_;
    Kernel chroma_;
};

} // namespace

const StageType& bilateral_stage()
{
    static const StageType kType{
        "bilateral",
        "Averages neighbours of similar value. Keeps edges sharp at little cost, but flattens fine texture.",
        {
            {"luma", ParamType::Strength, 0, 255, Amount{0.8, true}, "code values",
             "Neighbours that differ by up to about this much are averaged. The default suits a chain with "
             "other denoisers; if this is the only one, try 1.8 sigma. 0 leaves luma unchanged."},
            {"chroma", ParamType::Strength, 0, 255, Amount{1.8, true}, "code values", "The same for colour."},
            {"radius", ParamType::Integer, 1, 4, 2, "samples",
             "Radius of the window. A larger one smooths more, and the processing time grows with its area."},
            {"sigma_space", ParamType::Real, 0.3, 20, Amount{3}, "samples",
             "How fast a neighbour's weight falls with distance. Lower keeps more detail, and more noise."},
            {"guide", ParamType::Real, 0, 2, Amount{0.5}, "",
             "How much luma counts when colours are compared. Higher stops colour bleeding over brightness "
             "edges, and removes less colour noise."},
        },
        make_stage<Bilateral>,
        {.denoises = true},
    };
    return kType;
}

} // namespace ungrain
