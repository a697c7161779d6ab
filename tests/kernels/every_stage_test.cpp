// What holds for every stage, over a few frames.

#include "tests/kernels/flaws.h"
#include "tests/kernels/harness.h"

namespace ungrain::test {
namespace {

/// With the settings that are quickest to compile and run.
StageConfig cheap(std::string_view name)
{
    if (name == "wavelet")
        return stage(name, {{"levels", 2}});
    if (name == "bilateral")
        return stage(name, {{"radius", 1}});
    if (name == "nlmeans")
        return stage(name, {{"patch", 1}, {"search", 1}});
    return stage(name);
}

Picture last_output(const ChainConfig& config, const std::vector<Picture>& frames,
                    const Storage& storage = {})
{
    Chain chain(device(), config, frames[0][0].size);
    Picture out;
    for (const Picture& frame : frames)
        out = process(chain, frame, storage);
    return out;
}

std::vector<Picture> pan(Size size)
{
    std::vector<Picture> frames;
    for (int i = 0; i < 3; ++i)
        frames.push_back(noisy(landscape(size, 1, 2.3 * i, -1.0 * i), {5}, i));
    return frames;
}

class EveryStage : public EverySchedule {};

TEST_P(EveryStage, RowsOfAVerticalGradientStayConstant)
{
    for (const Size size : {Size{722, 576}, Size{1922, 108}, Size{321, 241}}) {
        std::vector<Picture> frames;
        for (int i = 0; i < 2; ++i) {
            const auto gradient = [&](int /*x*/, int y) { return (y * 3 + i) % 256; };
            frames.push_back(
                {generate(size, gradient), generate(size.half(), gradient), generate(size.half(), gradient)});
        }
        for (const StageType* type : stage_types())
            for (const Samples& plane : last_output({{stage(type->name)}, {.sigma = 5}}, frames)) {
                // The temporal stage expects more noise at the borders.
                const int rim = type->name == "temporal" ? 12 : 0;
                const Size inner{plane.size.width - 2 * rim, plane.size.height};
                EXPECT_TRUE(generate(inner, [&](int x, int y) { return plane(rim + x, y); }) ==
                            generate(inner, [&](int /*x*/, int y) { return plane(rim, y); }))
                    << type->name << " at width " << size.width;
            }
    }
}

TEST_P(EveryStage, AFlatPictureStaysAsItIs)
{
    for (const double level : {0, 1, 127, 255}) {
        const Picture flat = flat_picture({67, 35}, level);
        for (const StageType* type : stage_types()) {
            if (type->name == "color_map")
                continue;
            for (const NoiseConfig& noise : {NoiseConfig{}, profile_of(uneven_noise())})
                EXPECT_TRUE(last_output({{cheap(type->name)}, noise}, {flat, flat, flat}) == flat)
                    << type->name << " at " << level;
        }
    }
}

TEST_P(EveryStage, AnySizeOfWorkGroupGivesTheSamePicture)
{
    const std::vector frames = pan({90, 50});
    ChainConfig config;
    for (const char* name : {"temporal", "wavelet", "dct", "bilateral", "nlmeans", "edge"})
        config.stages.push_back(cheap(name));
    const Picture usual = last_output(config, frames);

    Schedule limited = GetParam();
    limited.group = std::min(limited.group, 12);
    device().set_schedule(limited);
    EXPECT_TRUE(last_output(config, frames, {PixelFormat::I420, PixelFormat::I420, 5}) == usual);
}

INSTANTIATE_FOR_EVERY_SCHEDULE(EveryStage);

ParamValue another_value(const Params& params, const ParamSpec& spec)
{
    if (spec.type == ParamType::Integer)
        return params.integer(spec.name) + (params.integer(spec.name) == spec.max ? -1 : 1);
    if (spec.type == ParamType::Choice)
        return std::string(params.choice(spec.name) == 0 ? spec.choices.back() : spec.choices.front());
    if (spec.is_in_pixels())
        return spec.type == ParamType::Size ? ParamValue(Size{8, 6}) : Rectangle{2, 4, {8, 6}};
    if (spec.type == ParamType::Flag)
        return !params.flag(spec.name);
    return Amount{params.real(spec.name) == spec.max ? spec.min : spec.max};
}

TEST(Stages, EveryParameterChangesTheOutput)
{
    const std::vector frames = pan({70, 40});
    const Size size = frames[0][0].size;
    std::vector<Picture> flawed;
    for (int i = 0; i < 3; ++i)
        flawed.push_back(with_flaws(noisy(yard(size), {5}, i),
                                    {hot_pixels(size, 12, kBilinear, {0.5, 0, 0}, 1),
                                     stripes(size, false, 4, 1), stripes(size, true, 4, 2 + i)}));
    const auto outputs = [&](const StageConfig& config) {
        Chain chain(device(), {{config}}, size);
        return process_clip(chain, config.type->name == "defects" ? flawed : frames);
    };
    for (const StageType* type : stage_types()) {
        StageConfig base = cheap(type->name);
        if (type->name == "color_map")
            base.params.set("map", std::string("blue_yellow")); // Only the opponent maps use `dark`.
        if (type->name == "dct")
            base.params.set("luma_levels", 1); // So small a picture has only detail at the third level.
        if (type->name == "temporal")
            base.params.set("frames", Amount{2}); // So short a clip reaches no higher limit.
        if (type->name == "defects")
            base.params.set("noise", Amount{0}); // More than the frames show counts for nothing.
        if (type->name == "tone")
            base.params.set("gain", Amount{2}); // `auto` chooses up to it.
        const std::vector usual = outputs(base);
        for (const ParamSpec& spec : base.params.table()) {
            StageConfig changed = base;
            changed.params.set(spec.name, another_value(base.params, spec));
            EXPECT_FALSE(outputs(changed) == usual) << type->name << '.' << spec.name;
        }
    }
}

} // namespace
} // namespace ungrain::test
