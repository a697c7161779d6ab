#include "isp/coefficients.h"
#include "isp/opencl/kernel.h"
#include "isp/stage.h"
#include "kernels/arguments.h"

namespace ungrain {
namespace {

class ColorMap : public Stage {
public:
    ColorMap(Device& device, const Params& params, Size /*size*/)
        : program_(device, "color_map.cl", {{"MAP", params.choice("map")}}), kernel_(program_, "color_map")
    {
    }

    Planes planes(const Params& /*params*/) const override { return {true, true}; }

    void enqueue(const Job& job) override
    {
        const Size size = job.in.size;
        const Size half = size.half();
        const Coefficients<float> k(job.in.color);
        kernel_.run(job.queue, half, 2 * size.area() + 4 * half.area(), job.in.y, job.in.u, job.in.v,
                    job.out.y, job.out.u, job.out.v, half, size,
                    ColorCoding{k.kr, k.kb, k.black, k.luma_range, k.chroma_range}, job.params.real("dark"));
    }

private:
    Program program_;
    Kernel kernel_;
};

} // namespace

const StageType& color_map_stage()
{
    static const StageType kType{
        "color_map",
        "Replaces the picture with a greyscale map computed from its RGB values, for machine vision or to "
        "see colour noise.",
        {
            {"map",
             ParamType::Choice,
             0,
             0,
             std::string("luminance"),
             "",
             "What to show: one RGB component, the mean of the three, their NTSC-weighted sum, or an "
             "opponent-colour map, in which mid-grey means no response.",
             {"red", "green", "blue", "luminance", "luminance_ntsc", "red_green", "blue_yellow"}},
            {"dark", ParamType::Real, 0, 255, Amount{25.5}, "RGB levels",
             "The opponent-colour maps give no response where the mean of R, G and B is below this level, "
             "because hue is mostly noise there."},
        },
        make_stage<ColorMap>,
        {.pointwise = true},
    };
    return kType;
}

} // namespace ungrain
