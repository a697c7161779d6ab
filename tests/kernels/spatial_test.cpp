// Every spatial stage, in every schedule, against its scalar reference.

#include <cmath>
#include <random>

#include <fmt/core.h>

#include "tests/kernels/harness.h"
#include "tests/kernels/reference/reference.h"

namespace ungrain::test {
namespace {

struct Subject {
    std::string_view name;
    Picture (*reference)(const reference::Input&);
    Tolerance tolerance;
    /// Values for the parameters that rebuild the kernels, the cheapest first. The others are drawn at
    /// random.
    std::vector<Settings> builds;
};

Settings map(const char* name)
{
    return {{"map", std::string(name)}};
}

const Subject kWavelet{
    "wavelet", reference::wavelet, {0.7}, {{{"levels", 2}}, {{"levels", 4}}, {{"levels", 5}}}};
const Subject kBilateral{
    "bilateral", reference::bilateral, {2.5}, {{{"radius", 1}}, {{"radius", 2}}, {{"radius", 4}}}};
const Subject kNlMeans{"nlmeans",
                       reference::nlmeans,
                       {3},
                       {{{"patch", 1}, {"search", 1}},
                        {{"patch", 2}, {"search", 5}},
                        {{"patch", 4}, {"search", 2}},
                        {{"patch", 1}, {"search", 10}}}};
const Subject kEdge{"edge", reference::edge, {0.75}, {{}}};
const Subject kColorMap{"color_map",
                        reference::color_map,
                        {0.55, 0.001},
                        {map("blue_yellow"), map("red_green"), map("red"), map("green"), map("blue"),
                         map("luminance"), map("luminance_ntsc")}};
const std::array kSubjects{&kWavelet, &kBilateral, &kNlMeans, &kEdge, &kColorMap};

/// Mostly small values, as users choose them, but also each end of every range.
void randomise(Params& params, std::mt19937& random)
{
    for (const ParamSpec& spec : params.table()) {
        if (!std::holds_alternative<Amount>(spec.initial))
            continue;
        const unsigned draw = random() % 100;
        const double position = draw < 8 ? 0 : draw < 16 ? 1 : std::pow(draw / 100.0, 3);
        params.set(spec.name, Amount{std::lerp(spec.min, spec.max, position)});
    }
}

void expect_match(const Subject& subject, const StageConfig& config, Size size, Content content,
                  unsigned seed)
{
    const auto format = [](bool planar) { return planar ? PixelFormat::I420 : PixelFormat::Nv12; };
    const Storage storage{
        format(seed & 1),
        format(seed & 2),
        static_cast<int>(seed % 3 * 7),
        {seed % 5 < 2 ? Matrix::Bt709 : Matrix::Bt601, seed % 7 < 3 ? Range::Full : Range::Limited}};
    const Picture picture = make_picture(size, content, seed);
    Tolerance tolerance = subject.tolerance;
    // Weights are within 3 %, which shows only when black and white are averaged.
    if (subject.name == "bilateral" && content == Content::Static)
        tolerance.rms = 1;
    EXPECT_TRUE(is_near(process({{config}}, picture, storage),
                        subject.reference({picture, config.params, storage.color}), tolerance))
        << fmt::format("{}{} at {}x{}, seed {}", subject.name, describe(config.params), size.width,
                       size.height, seed);
}

void expect_match_throughout(const Subject& subject)
{
    // Across a tile's border each way, within one vector, and the least there is.
    constexpr std::array kSizes{Size{290, 14}, Size{19, 71}, Size{67, 35},
                                Size{32, 32},  Size{5, 3},   Size{2, 2}};
    constexpr std::array kContents{Content::Scene, Content::Static, Content::Scene, Content::Stars,
                                   Content::Flat};
    unsigned seed = 0;
    for (const Settings& build : subject.builds) {
        StageConfig config = stage(subject.name, build);
        for (int round = 0; round < 12; ++round, ++seed) {
            expect_match(subject, config, kSizes[seed % kSizes.size()], kContents[seed % kContents.size()],
                         seed);
            std::mt19937 random(seed);
            randomise(config.params, random);
        }
    }
}

class Spatial : public EverySchedule {};

TEST_P(Spatial, WaveletMatchesItsReference)
{
    expect_match_throughout(kWavelet);
    const std::vector list{Amount{3}, Amount{20}};
    expect_match(kWavelet, stage("wavelet", {{"levels", 2}, {"chroma", list}}), {67, 35}, Content::Scene, 1);
}

TEST_P(Spatial, BilateralMatchesItsReference)
{
    expect_match_throughout(kBilateral);
}

TEST_P(Spatial, NlMeansMatchesItsReference)
{
    expect_match_throughout(kNlMeans);
}

TEST_P(Spatial, EdgeMatchesItsReference)
{
    expect_match_throughout(kEdge);
}

TEST_P(Spatial, ColorMapMatchesItsReference)
{
    expect_match_throughout(kColorMap);
}

// Small enough for Oclgrind, which checks every access.
TEST_P(Spatial, SmallFramesMatchTheReferences)
{
    for (const Subject* subject : kSubjects) {
        const StageConfig config = stage(subject->name, subject->builds.front());
        expect_match(*subject, config, {37, 9}, Content::Scene, 0);
        expect_match(*subject, config, {2, 2}, Content::Static, 3);
    }
}

TEST_P(Spatial, RowsOfAVerticalGradientStayConstant)
{
    for (const Size size : {Size{722, 576}, Size{1922, 108}, Size{321, 241}}) {
        const auto gradient = [](int /*x*/, int y) { return y * 3 % 256; };
        const Picture picture{generate(size, gradient), generate(size.half(), gradient),
                              generate(size.half(), gradient)};
        for (const Subject* subject : kSubjects)
            for (const Samples& plane : process({{stage(subject->name)}}, picture))
                EXPECT_TRUE(plane == generate(plane.size, [&](int /*x*/, int y) { return plane(0, y); }))
                    << subject->name << " at width " << size.width;
    }
}

TEST_P(Spatial, AnySizeOfWorkGroupGivesTheSamePicture)
{
    const Picture picture = make_picture({90, 50}, Content::Scene, 1);
    ChainConfig config;
    for (const Subject* subject : {&kWavelet, &kBilateral, &kNlMeans, &kEdge})
        config.stages.push_back(stage(subject->name, subject->builds.front()));
    const Picture usual = process(config, picture);

    Schedule limited = GetParam();
    limited.group = std::min(limited.group, 12);
    device().set_schedule(limited);
    EXPECT_TRUE(process(config, picture, {PixelFormat::I420, PixelFormat::I420, 5}) == usual);
}

INSTANTIATE_FOR_EVERY_SCHEDULE(Spatial);

TEST(Stages, EveryParameterChangesTheOutput)
{
    const Picture picture = make_picture({70, 40}, Content::Scene, 1);
    for (const Subject* subject : kSubjects) {
        const StageConfig base = stage(subject->name, subject->builds.front());
        const Picture usual = process({{base}}, picture);
        for (const ParamSpec& spec : base.params.table()) {
            StageConfig changed = base;
            if (spec.type == ParamType::Integer)
                changed.params.set(spec.name, base.params.integer(spec.name) + 1);
            else if (spec.type == ParamType::Choice)
                changed.params.set(spec.name, std::string(spec.choices.front()));
            else
                changed.params.set(spec.name,
                                   Amount{base.params.real(spec.name) == spec.max ? spec.min : spec.max});
            EXPECT_FALSE(process({{changed}}, picture) == usual) << subject->name << '.' << spec.name;
        }
    }
}

TEST(Stages, EachHasAReference)
{
    for (const StageType* type : stage_types())
        EXPECT_TRUE(std::any_of(kSubjects.begin(), kSubjects.end(), [&](const Subject* subject) {
            return subject->name == type->name;
        })) << type->name;
}

} // namespace
} // namespace ungrain::test
