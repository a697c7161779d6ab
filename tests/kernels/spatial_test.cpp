// Every spatial stage, in every schedule, against its scalar reference.

#include <cmath>
#include <random>

#include <fmt/core.h>

#include "tests/kernels/harness.h"
#include "tests/kernels/reference/reference.h"
#include "tests/kernels/shrinkage_tolerance.h"

namespace ungrain::test {
namespace {

struct Subject {
    std::string_view name;
    Picture (*reference)(const reference::Input&);
    std::optional<Tolerance> tolerance; ///< Without one, it is shrinkage_tolerance().
    /// Values for the parameters that rebuild the kernels, the cheapest first. The others are drawn at
    /// random.
    std::vector<Settings> builds;
};

Settings map(const char* name)
{
    return {{"map", std::string(name)}};
}

const Subject kWavelet{
    "wavelet", reference::wavelet, Tolerance{0.7}, {{{"levels", 2}}, {{"levels", 4}}, {{"levels", 5}}}};
const Subject kBilateral{
    "bilateral", reference::bilateral, Tolerance{2.5}, {{{"radius", 1}}, {{"radius", 2}}, {{"radius", 4}}}};
const Subject kNlMeans{"nlmeans",
                       reference::nlmeans,
                       Tolerance{3},
                       {{{"patch", 1}, {"search", 1}},
                        {{"patch", 2}, {"search", 5}},
                        {{"patch", 4}, {"search", 2}},
                        {{"patch", 1}, {"search", 10}}}};
Settings dct_build(int luma_levels, int chroma_levels, int effort)
{
    return {{"luma_levels", luma_levels}, {"chroma_levels", chroma_levels}, {"effort", effort}};
}

const Subject kDct{"dct",
                   reference::dct,
                   std::nullopt,
                   {dct_build(2, 3, 1), dct_build(1, 2, 2), dct_build(3, 1, 3), dct_build(3, 3, 4)}};
const Subject kEdge{"edge", reference::edge, Tolerance{0.75}, {{}}};
const Subject kColorMap{"color_map",
                        reference::color_map,
                        Tolerance{0.55, 0.001},
                        {map("blue_yellow"), map("red_green"), map("red"), map("green"), map("blue"),
                         map("luminance"), map("luminance_ntsc")}};
const std::array kSubjects{&kWavelet, &kBilateral, &kNlMeans, &kDct, &kEdge, &kColorMap};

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
    const Storage storage = storage_for(seed);
    const Picture picture = make_picture(size, content, seed);
    const Picture wanted = subject.reference(
        {picture, config.params, storage.color, reference::draw_maps(picture[0], uneven_noise())});
    Tolerance tolerance = subject.tolerance.value_or(shrinkage_tolerance(picture, wanted));
    // Weights are within 3 %, which shows only when black and white are averaged.
    if (subject.name == "bilateral" && content == Content::Static)
        tolerance.rms = 1;
    // A 32nd of so large a coefficient shows, however little of it is taken out.
    if (subject.name == "dct" && (content == Content::Static || content == Content::Stars))
        tolerance = {.worst = tolerance.worst + 3, .rms = tolerance.rms + 0.7};
    EXPECT_TRUE(is_near(process({{config}, profile_of(uneven_noise())}, picture, storage), wanted, tolerance))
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

StageConfig in_sigma(const Subject& subject, const Settings& build)
{
    StageConfig config = stage(subject.name, build);
    for (const ParamSpec& spec : config.params.table())
        if (spec.type == ParamType::Strength || spec.type == ParamType::Strengths)
            config.params.set(spec.name, sigmas(spec.name == "threshold" ? 17.3
                                                : spec.name == "luma"    ? 1.2
                                                                         : 1.5));
    return config;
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

TEST_P(Spatial, DctMatchesItsReference)
{
    expect_match_throughout(kDct);
}

TEST_P(Spatial, EdgeMatchesItsReference)
{
    expect_match_throughout(kEdge);
}

TEST_P(Spatial, ColorMapMatchesItsReference)
{
    expect_match_throughout(kColorMap);
}

TEST_P(Spatial, StrengthsInSigmaFollowTheBandsAndTheBrightness)
{
    unsigned seed = 0;
    for (const Size size : {Size{531, 38}, Size{19, 141}, Size{67, 35}, Size{2, 2}}) {
        for (const Subject* subject : {&kWavelet, &kBilateral, &kNlMeans, &kDct, &kEdge})
            expect_match(*subject, in_sigma(*subject, subject->builds.front()), size, Content::Scene, ++seed);
        expect_match(kWavelet, in_sigma(kWavelet, {{"levels", 5}}), size, Content::Scene, ++seed);
        expect_match(kDct, in_sigma(kDct, dct_build(3, 2, 2)), size, Content::Scene, ++seed);
    }
    const std::vector mixed{sigmas(1), Amount{4}};
    expect_match(kWavelet, stage("wavelet", {{"levels", 2}, {"luma", mixed}}), {67, 35}, Content::Scene, 1);
}

// Small enough for Oclgrind, which checks every access.
TEST_P(Spatial, SmallFramesMatchTheReferences)
{
    for (const Subject* subject : kSubjects) {
        const StageConfig config = stage(subject->name, subject->builds.front());
        expect_match(*subject, config, {37, 9}, Content::Scene, 0);
        expect_match(*subject, config, {2, 2}, Content::Static, 3);
        expect_match(*subject, in_sigma(*subject, subject->builds.front()), {21, 6}, Content::Scene, 1);
    }
    // The larger networks read one more block.
    expect_match(kDct, in_sigma(kDct, dct_build(1, 1, 2)), {21, 6}, Content::Scene, 2);
}

INSTANTIATE_FOR_EVERY_SCHEDULE(Spatial);

TEST(Stages, EachHasAReference)
{
    // The stages with a memory or a size of their own meet their references in files of their own.
    for (const StageType* type : stage_types())
        EXPECT_TRUE(type->name == "temporal" || type->name == "defects" || type->name == "tone" ||
                    type->name == "geometry" ||
                    std::any_of(kSubjects.begin(), kSubjects.end(),
                                [&](const Subject* subject) { return subject->name == type->name; }))
            << type->name;
}

} // namespace
} // namespace ungrain::test
