#include <algorithm>
#include <cmath>

#include "isp/opencl/device.h"
#include "isp/opencl/kernel.h"
#include "isp/stage.h"
#include "kernels/arguments.h"
#include "kernels/sizes.h"

namespace ungrain {
namespace {

/// Luma gets its own program, because chroma needs more scratch memory and would shrink luma's tile.
Program build(Device& device, const Params& params, int planes)
{
    const int patch = params.integer("patch");
    const int search = params.integer("search");
    Schedule schedule = device.schedule();
    const int halo = patch + search;
    // In the variant for a single work-item, rounding depends on the tile size. Three arrays are counted at
    // their full area, a slight overestimate, because a tighter count would change the output on CPUs with
    // small caches.
    Program::Scratch scratch =
        SCRATCH_OF(VECTORS_ARRAYS(halo, planes, VECTORS_AREA(halo), VECTORS_AREA(halo)));
    // That variant needs a lot of local memory, even for a small tile.
    Schedule smallest = schedule;
    smallest.tile = {16, 16};
    if (schedule.group == 1 && 2 * scratch(smallest) > device.info().local_memory)
        schedule = find_schedule("mobile");
    // The other variants are scalar, and use one work-item for each 4x2 or 4x4 block.
    schedule = wide_schedule(schedule);
    // Only a discrete GPU has the registers for the larger block.
    schedule.wide |= schedule.group > 1 && device.info().is_gpu && device.info().shares_host_memory;
    if (schedule.wide) {
        scratch = SCRATCH_OF(ROWS_ARRAYS(patch, search, planes));
        schedule.group = std::min(2 * schedule.group, static_cast<int>(schedule.tile.area() / 8));
    } else if (schedule.group > 1) {
        scratch = SCRATCH_OF(BLOCKS_ARRAYS(halo, planes));
        schedule.group = std::min(schedule.group, static_cast<int>(schedule.tile.area() / 16));
    }
    return {
        device, "nlmeans.cl", {{"PLANES", planes}, {"PATCH", patch}, {"SEARCH", search}}, scratch, schedule};
}

class NlMeans : public Stage {
public:
    NlMeans(Device& device, const Params& params, Size /*size*/)
        : luma_(build(device, params, 1), "nlmeans_luma"), chroma_(build(device, params, 2), "nlmeans_chroma")
    {
    }

    Planes planes(const Params& params) const override
    {
        return {params.real("luma") > 0 && params.real("luma_mix") > 0,
                params.real("chroma") > 0 && params.real("chroma_mix") > 0};
    }

    void enqueue(const Job& job) override
    {
        const Params& params = job.params;
        const auto settings = [&](std::string_view mix) {
            return NlMeansSettings{params.real("floor"), params.real(mix), params.real("guide")};
        };
        const Size size = job.in.size;
        const Size half = size.half();
        if (job.planes.luma)
            luma_.run(job.queue, size, 2 * size.area(), job.in.y, job.out.y, size,
                      job.noise.luma(params.amount("luma")), settings("luma_mix"));
        if (job.planes.chroma)
            chroma_.run(job.queue, half, 4 * half.area() + size.area(), job.in.u, job.in.v, job.out.u,
                        job.out.v, half, job.in.y, size, job.noise.chroma(params.amount("chroma")),
                        settings("chroma_mix"));
    }

    NoiseEffect effect(const Params& params) const override
    {
        // The filter has half its full effect when the rest of the window, whose patches differ by 2 sigma^2,
        // has the same total weight as the centre.
        const float side = 2.0F * static_cast<float>(params.integer("search")) + 1;
        const float exponent = std::log(side * side - 1) + params.real("floor");
        const auto reduction = [&](std::string_view h, std::string_view mix) {
            Reduction result = reduction_of_mean(params.amount(h), std::sqrt(2 / exponent), side);
            result.steepness = 3 + 0.7F * exponent;
            for (float& least : result.least)
                least = std::lerp(1.0F, least, params.real(mix));
            return result;
        };
        return {reduction("luma", "luma_mix"), reduction("chroma", "chroma_mix")};
    }

private:
    Kernel luma_;
    Kernel chroma_;
};

} // namespace

const StageType& nlmeans_stage()
{
    static const StageType kType{
        "nlmeans",
        "Averages samples whose surroundings look alike. Keeps edges and repeated patterns, at a high cost.",
        {
            {"luma", ParamType::Strength, 0, 255, Amount{0.9, true}, "code values",
             "Patches that differ by about this much still count as alike. A higher value removes more "
             "noise, but eventually texture too. 0 leaves luma unchanged."},
            {"chroma", ParamType::Strength, 0, 255, Amount{1.4, true}, "code values", "The same for colour."},
            {"patch", ParamType::Integer, 1, 4, 2, "samples",
             "Radius of the patches. Larger suits heavy noise, but leaves a noisy rim along edges."},
            {"search", ParamType::Integer, 1, 10, 5, "samples",
             "Radius of the search window. A larger one gives smoother flat areas, and the processing time "
             "grows with its square."},
            {"floor", ParamType::Real, 0, 8, Amount{0}, "strength squared",
             "Patches whose mean squared difference is below this count as identical. The best value is "
             "about twice the noise variance divided by the square of the strength."},
            {"guide", ParamType::Real, 0, 2, Amount{0.5}, "",
             "How much luma counts when colour patches are compared. Higher stops colour bleeding over "
             "brightness edges, and removes less colour noise."},
            {"luma_mix", ParamType::Real, 0, 1, Amount{1}, "",
             "The weight of the denoised luma when it is blended with the input. A value below 1 leaves some "
             "natural grain."},
            {"chroma_mix", ParamType::Real, 0, 1, Amount{1}, "", "The same for colour."},
        },
        make_stage<NlMeans>,
        {.denoises = true},
    };
    return kType;
}

} // namespace ungrain
