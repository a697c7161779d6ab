#include <algorithm>

#include "isp/opencl/buffer.h"
#include "isp/opencl/device.h"
#include "isp/opencl/kernel.h"
#include "isp/stage.h"
#include "isp/stages/lapped.h"
#include "kernels/sizes.h"
#include "kernels/weights/large.h"
#include "kernels/weights/medium.h"
#include "kernels/weights/small.h"

namespace ungrain {
namespace {

Size halved(Size size, int times)
{
    return {divide_up(size.width, 1 << times), divide_up(size.height, 1 << times)};
}

/// The size of a buffer that holds one level's residual, either for luma or for both U and V.
size_t level_bytes(Size size, int level)
{
    const auto bytes = [&](Size plane) {
        return sizeof(int16_t) *
               Size{LEVEL_PITCH(halved(plane, level).width), halved(plane, level).height}.area();
    };
    return std::max(bytes(size), 2 * bytes(size.half()));
}

/// The kernel for luma or for chroma, and its networks: one for the picture, and one for its coarser levels.
struct Shrinker {
    Shrinker(Device& device, int model, int planes)
        : Shrinker(
              device, model, planes,
              choose_weights(model, planes, weights::kFineSmall, weights::kFineMedium, weights::kFineLarge),
              choose_weights(model, planes, weights::kCoarseSmall, weights::kCoarseMedium,
                             weights::kCoarseLarge))
    {
    }

    Shrinker(Device& device, int model, int planes, std::span<const float> fine_weights,
             std::span<const float> coarse_weights)
        : planes(planes), kernel(Program(device, "dct.cl", {{"PLANES", planes}, {"MODEL", model}},
                                         SCRATCH_OF(DCT_ARRAYS(planes, std::ssize(fine_weights))),
                                         lapped_schedule(device.schedule(), planes, model)),
                                 "dct"),
          fine(device, std::as_bytes(fine_weights)), coarse(device, std::as_bytes(coarse_weights))
    {
    }

    int planes;
    Kernel kernel;
    Buffer fine, coarse;
};

class Dct : public Stage {
public:
    Dct(Device& device, const Params& params, Size size)
        : luma_(device, model_of(params), 1), chroma_(device, model_of(params), 2),
          half_(device, level_bytes(size, 1)), quarter_(device, level_bytes(size, 2))
    {
    }

    Planes planes(const Params& params) const override
    {
        return {params.real("luma") > 0, params.real("chroma") > 0};
    }

    void enqueue(const Job& job) override
    {
        const Params& params = job.params;
        if (job.planes.luma)
            run(job.queue, {job.in.y, job.in.y, job.out.y, job.out.y}, job.in.size, luma_,
                job.noise.luma(params.amount("luma")), params.integer("effort"),
                params.integer("luma_levels"));
        if (job.planes.chroma)
            run(job.queue, {job.in.u, job.in.v, job.out.u, job.out.v}, job.in.size.half(), chroma_,
                job.noise.chroma(params.amount("chroma")), params.integer("effort"),
                params.integer("chroma_levels"));
    }

    NoiseEffect effect(const Params& params) const override
    {
        // `least` is the fraction of the noise that remains in each fine band, in a flat area.
        const auto reduction = [&](std::string_view strength, std::string_view levels, float least) {
            const bool coarse = params.integer(levels) > 1;
            Reduction result =
                reduction_at(params.amount(strength), 0.53F,
                             {coarse ? 1.7F * least : 0.25F, least, least, least,
                              coarse ? 2.8F * least : 0.6F, coarse ? 0.1F : 0.35F, 0.1F, 0.06F});
            result.steepness = 4.5F;
            return result;
        };
        return {reduction("luma", "luma_levels", 0.07F), reduction("chroma", "chroma_levels", 0.057F)};
    }

private:
    void run(Queue& queue, const std::tuple<Plane, Plane, Plane, Plane>& planes, Size size,
             Shrinker& shrinker, const Noise::Arguments& sigma, int effort, int levels)
    {
        for (int level = levels - 1; level >= 0; --level) {
            const Size area = halved(size, level);
            const size_t coarser = level + 1 < levels ? 2 * area.half().area() : 0;
            const size_t bytes =
                shrinker.planes * (size.area() + (level > 0 ? 2 : 1) * area.area() + coarser) +
                area.area() / 8;
            shrinker.kernel.run(queue, area, bytes, planes, size, sigma,
                                level > 0 ? shrinker.coarse : shrinker.fine, effort, level, levels,
                                level == 1 ? quarter_ : half_, level == 1 ? half_ : quarter_);
        }
    }

    Shrinker luma_;
    Shrinker chroma_;
    Buffer half_; ///< The residual at half size.
    Buffer quarter_;
};

} // namespace

const StageType& dct_stage()
{
    static const StageType kType{
        "dct",
        "Shrinks the DCT coefficients of overlapping blocks, at several scales. Of the spatial stages, it "
        "gives the best picture for its processing time, and it is the one that models correlated noise.",
        {
            {"luma", ParamType::Strength, 0, 255, Amount{1, true}, "code values",
             "The sigma of the noise to remove. A higher value is smoother but loses faint texture; a lower "
             "one leaves grain. 0 leaves luma unchanged."},
            {"chroma", ParamType::Strength, 0, 255, Amount{1, true}, "code values", "The same for colour."},
            {"luma_levels", ParamType::Integer, 1, 3, 2, "",
             "The number of scales. Each extra level removes noise twice as coarse as the previous one, and "
             "adds at most a third to the processing time."},
            {"chroma_levels", ParamType::Integer, 1, 3, 3, "",
             "The same for colour, where noise tends to form coarse blotches."},
            effort_parameter(),
        },
        make_stage<Dct>,
        {.denoises = true},
    };
    return kType;
}

} // namespace ungrain
