#include <fmt/core.h>

#include "isp/resampler.h"
#include "isp/stage.h"

namespace ungrain {
namespace {

Geometry geometry_of(const Params& params, Size input)
{
    Geometry result{.crop = std::get<Rectangle>(params.get("crop")),
                    .size = std::get<Size>(params.get("size"))};
    if (result.crop == Rectangle{})
        result.crop.size = input;
    const auto [x, y, size] = result.crop;
    if (x + size.width > input.width || y + size.height > input.height)
        throw ConfigError(fmt::format(
            "geometry's crop [{}, {}, {}, {}] needs a picture of at least {}x{}, but gets one of {}x{}. Make "
            "the crop smaller or move it; it is [x, y, width, height] before the rotation",
            x, y, size.width, size.height, x + size.width, y + size.height, input.width, input.height));

    const int quarters = params.choice("rotate");
    result.transpose = quarters % 2 == 1;
    result.mirror_x = quarters >= 2;
    result.mirror_y = quarters == 1 || quarters == 2;
    if (const auto& flip = std::get<std::string>(params.get("flip")); flip != "none") {
        bool& mirror = (flip == "horizontal") != result.transpose ? result.mirror_x : result.mirror_y;
        mirror = !mirror;
    }
    if (result.size == Size{})
        result.size = result.transpose ? Size{size.height, size.width} : size;
    return result;
}

class GeometryStage : public Stage {
public:
    GeometryStage(Device& device, const Params& params, Size size)
        : resampler_(device, geometry_of(params, size))
    {
    }

    Planes planes(const Params& /*params*/) const override { return {true, true}; }
    void enqueue(const Job& job) override { resampler_.enqueue(job.queue, job.in, job.out); }

private:
    Resampler resampler_;
};

} // namespace

const StageType& geometry_stage()
{
    static const StageType kType{
        "geometry",
        "Crops, rotates, flips and then scales the picture, in one pass. Crop before the denoisers, so that "
        "they have less work, and scale after them.",
        {
            {"crop", ParamType::Rectangle, kMinSide, kMaxSide, Rectangle{}, "pixels",
             "The part of the input to keep, measured from the input's top left corner. If all the numbers "
             "are even, chroma is copied exactly too."},
            {"rotate",
             ParamType::Choice,
             0,
             0,
             std::string("0"),
             "degrees",
             "Turns the picture clockwise. 180 is for a camera that hangs upside down.",
             {"0", "90", "180", "270"}},
            {"flip",
             ParamType::Choice,
             0,
             0,
             std::string("none"),
             "",
             "Mirrors the picture after the rotation: horizontal swaps left and right, and vertical swaps "
             "top and bottom.",
             {"none", "horizontal", "vertical"}},
            {"size", ParamType::Size, kMinSide, kMaxSide, Size{}, "pixels",
             "Scales the result to this size, and stretches it if the aspect ratios differ."},
        },
        make_stage<GeometryStage>,
        {.moves = true,
         .output_size = [](const Params& params, Size input) { return geometry_of(params, input).size; }},
    };
    return kType;
}

} // namespace ungrain
