#include <algorithm>
#include <array>
#include <cmath>

#include "isp/opencl/device.h"
#include "isp/opencl/kernel.h"
#include "isp/stage.h"
#include "kernels/arguments.h"
#include "kernels/sizes.h"

namespace ungrain {
namespace {

constexpr std::array<float, kWaveletLevels> kLevelFalloff{1.0F, 0.404052F, 0.201943F, 0.131685F, 0.066785F};

struct Shrinkage : WaveletSettings {
    Shrinkage(const Params& params, std::string_view strength) : WaveletSettings{{}, {}, params.real("keep")}
    {
        const auto* list = std::get_if<std::vector<Amount>>(&params.get(strength));
        for (int level = 0; level < params.integer("levels"); ++level) {
            const Amount& amount = list ? list->at(level) : params.amount(strength);
            (amount.in_sigma ? sigmas : fixed)[level] =
                static_cast<float>(amount.value) * (list ? 1 : kLevelFalloff[level]);
        }
    }

    static float largest(const std::array<float, kWaveletLevels>& values)
    {
        return *std::max_element(values.begin(), values.end());
    }
    bool acts() const { return keep < 1 && largest(fixed) + largest(sigmas) > 0; }
    /// The kernel scales this for each level.
    Amount noise() const { return {largest(sigmas), true}; }

    Reduction reduction(int levels) const
    {
        // The fraction of each noise band that remains in the coarsest plane, after 1, 2, 3 and more levels.
        constexpr std::array<std::array<float, 8>, 4> kLeast{{
            {0.7F, 0.4F, 0.2F, 0.08F, 0.9F, 0.8F, 0.7F, 0.5F},
            {0.25F, 0.1F, 0.05F, 0.03F, 0.6F, 0.35F, 0.2F, 0.1F},
            {0.08F, 0.04F, 0.03F, 0.02F, 0.3F, 0.12F, 0.06F, 0.04F},
            {0.04F, 0.03F, 0.02F, 0.02F, 0.12F, 0.06F, 0.04F, 0.03F},
        }};
        Reduction result{fixed[0], sigmas[0], 0.6F, kLeast[std::min(levels, 4) - 1]};
        for (float& least : result.least)
            least = std::lerp(least, 1.0F, keep);
        return result;
    }
};

/// The halo is wide, so a CPU's cache is best spent on a larger tile.
Schedule adapt(Schedule schedule)
{
    if (schedule.group == 1)
        schedule.tile = {2 * schedule.tile.width, 4 * schedule.tile.height};
    return schedule;
}

class Wavelet : public Stage {
public:
    Wavelet(Device& device, const Params& params, Size /*size*/)
        : program_(device, "wavelet.cl", {{"LEVELS", params.integer("levels")}},
                   SCRATCH_OF(WAVELET_ARRAYS(params.integer("levels"), 2)), adapt(device.schedule())),
          luma_(program_, "wavelet_luma"), chroma_(program_, "wavelet_chroma")
    {
    }

    Planes planes(const Params& params) const override
    {
        return {Shrinkage(params, "luma").acts(), Shrinkage(params, "chroma").acts()};
    }

    void enqueue(const Job& job) override
    {
        const Size size = job.in.size;
        const Size half = size.half();
        const Shrinkage luma(job.params, "luma");
        const Shrinkage chroma(job.params, "chroma");
        if (job.planes.luma)
            luma_.run(job.queue, size, 2 * size.area(), job.in.y, job.out.y, size, luma,
                      job.noise.luma(luma.noise()));
        if (job.planes.chroma)
            chroma_.run(job.queue, half, 4 * half.area(), job.in.u, job.in.v, job.out.u, job.out.v, half,
                        chroma, job.noise.chroma(chroma.noise()));
    }

    NoiseEffect effect(const Params& params) const override
    {
        const int levels = params.integer("levels");
        return {Shrinkage(params, "luma").reduction(levels), Shrinkage(params, "chroma").reduction(levels)};
    }

private:
    Program program_;
    Kernel luma_;
    Kernel chroma_;
};

} // namespace

const StageType& wavelet_stage()
{
    static const StageType kType{
        "wavelet",
        "Removes small detail at several scales. Cheap, and the best cure for coarse colour blotches.",
        {
            {"luma",
             ParamType::Strengths,
             0,
             255,
             Amount{0.25, true},
             "code values",
             "The threshold of the finest level, from which lower ones are derived for the coarser levels; "
             "or a list with one threshold per level. A higher value removes more grain, and faint texture "
             "with it. The default suits a chain with other denoisers; if this is the only one, try 0.7 "
             "sigma. 0 leaves luma unchanged.",
             {},
             "levels"},
            {"chroma",
             ParamType::Strengths,
             0,
             255,
             Amount{0.3, true},
             "code values",
             "The same for colour. A higher value removes more blotches, but lets colour bleed. If this is "
             "the only denoiser, try 1.2 sigma.",
             {},
             "levels"},
            {"levels", ParamType::Integer, 1, int{kWaveletLevels}, 4, "",
             "The number of scales. Each extra level removes noise twice as coarse as the previous one, and "
             "takes more time."},
            {"keep", ParamType::Real, 0, 1, Amount{0}, "",
             "The fraction of small detail to keep. A small amount stops surfaces from looking waxy."},
        },
        make_stage<Wavelet>,
        {.denoises = true},
    };
    return kType;
}

} // namespace ungrain
