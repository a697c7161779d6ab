// The temporal stage, in every schedule, against its scalar reference.

#include "tests/kernels/reference/temporal.h"

#include <fmt/core.h>

#include "isp/noise/model.h"
#include "tests/kernels/harness.h"
#include "tests/kernels/reference/reference.h"
#include "tests/kernels/shrinkage_tolerance.h"

namespace ungrain::test {
namespace {

using Clip = std::vector<Picture>;

/// The lower right quarter moves against the rest, so that neighbouring vectors differ.
Picture footage(Size size, unsigned seed, int frame, double speed)
{
    Picture picture = landscape(size, seed, 2.6 * speed * frame, -1.3 * speed * frame);
    const Picture front = landscape(size, seed + 1, -3.0 * speed * frame, 2.0 * speed * frame);
    for (int i = 0; i < 3; ++i)
        picture[i] = generate(picture[i].size, [&](int x, int y) {
            return (2 * x > front[i].size.width && 2 * y > front[i].size.height ? front : picture)[i](x, y);
        });
    return noisy(picture, {5}, 100 * seed + frame);
}

StageConfig temporal(const char* motion, int effort, Settings settings = {})
{
    settings.emplace_back("motion", std::string(motion));
    settings.emplace_back("effort", effort);
    return stage("temporal", settings);
}

/// Those of the presets. They cover each kind of motion and each network, and each pair is slow to compile.
constexpr std::array kBuilds{std::pair{"none", 1}, std::pair{"blocks", 2}, std::pair{"overlapped", 3}};

bool follows_motion(const StageConfig& config)
{
    return std::get<std::string>(config.params.get("motion")) != "none";
}

/// Footage that the stage can follow.
Clip clip_for(const StageConfig& config, Size size, unsigned seed, int frames)
{
    Clip clip;
    for (int frame = 0; frame < frames; ++frame)
        clip.push_back(footage(size, seed, frame, follows_motion(config) ? 1 : 0.15));
    return clip;
}

/// From its second search on, the kernel may choose other near matches than the reference: its history is
/// rounded, and towards the next frame it has more guesses.
Tolerance tolerance_for(const Picture& in, const Picture& wanted, bool vectors_may_differ)
{
    Tolerance tolerance = shrinkage_tolerance(in, wanted);
    if (vectors_may_differ)
        tolerance = {.worst = tolerance.worst, .outliers = 0.08, .rms = tolerance.rms + 0.15};
    return tolerance;
}

/// With a delay, it checks the blend with the history and then that with the next frame.
void expect_match(const StageConfig& config, const Clip& clip, unsigned seed = 0)
{
    const Size size = clip[0][0].size;
    SCOPED_TRACE(
        fmt::format("temporal{} at {}x{}, seed {}", describe(config.params), size.width, size.height, seed));
    StageConfig prompt = config;
    prompt.params.set("delay", 0);
    Chain chain(device(), {{prompt}, profile_of(uneven_noise())}, size);
    Clip delayed;
    if (config.params.integer("delay") > 0) {
        Chain waiting(device(), {{config}, profile_of(uneven_noise())}, size);
        delayed = process_clip(waiting, clip);
    }

    reference::Temporal filter(config.params);
    for (unsigned frame = 0; frame < clip.size(); ++frame) {
        const reference::Fields noise = reference::draw_maps(clip[frame][0], uneven_noise());
        const Picture blended = process(chain, clip[frame], storage_for(seed + frame));
        const Picture wanted = filter.filter(clip[frame], noise);
        ASSERT_TRUE(
            is_near(blended, wanted, tolerance_for(clip[frame], wanted, follows_motion(config) && frame > 1)))
            << "frame " << frame;
        if (delayed.empty())
            continue;
        if (frame + 1 == clip.size()) {
            EXPECT_TRUE(delayed[frame] == blended) << "the last frame";
            continue;
        }
        const Picture ahead = filter.look_ahead(blended, clip[frame + 1], noise);
        ASSERT_TRUE(is_near(delayed[frame], ahead,
                            tolerance_for(blended, ahead, follows_motion(config) && frame > 0)))
            << "frame " << frame << " with the next";
    }
}

void expect_match_throughout(const char* motion, std::array<int, 2> efforts)
{
    const std::vector<Settings> settings{
        {},
        {{"luma", Amount{5}}, {"chroma", Amount{7}}},
        {{"luma", sigmas(0.6)}, {"tolerance", Amount{2}}, {"frames", Amount{1.5}}},
        {{"chroma", Amount{20}}, {"tolerance", Amount{0.5}}, {"frames", Amount{64}}},
    };
    unsigned seed = 0;
    // Across the borders of luma's and chroma's tiles each way, within one vector, and the least there is.
    for (const Size size :
         {Size{499, 21}, Size{240, 32}, Size{35, 141}, Size{67, 35}, Size{128, 64}, Size{5, 3}, Size{2, 2}}) {
        const StageConfig config = temporal(motion, efforts[seed % 2], settings[seed % settings.size()]);
        expect_match(config, clip_for(config, size, seed, 4), seed);
        ++seed;
    }
}

/// Of a plane's noise map, as a share of `wanted`. The median leaves out places where the vectors differ.
double median_error(const Buffer& map, Size plane, const Samples& wanted)
{
    const Samples got = read_shorts(map, wanted.size, map_layout(plane).pitch);
    std::vector errors = generate(wanted.size, [&](int x, int y) {
                             return std::abs(got(x, y) / 64 / wanted(x, y) - 1);
                         }).values;
    std::ranges::sort(errors);
    return errors[errors.size() / 2];
}

class Temporal : public EverySchedule {};

TEST_P(Temporal, MatchesItsReferenceWithoutMotion)
{
    expect_match_throughout("none", {1, 1});
}

TEST_P(Temporal, MatchesItsReferenceWithBlocks)
{
    expect_match_throughout("blocks", {2, 2});
}

TEST_P(Temporal, MatchesItsReferenceWithOverlappedBlocks)
{
    expect_match_throughout("overlapped", {3, 4});
}

TEST_P(Temporal, MatchesItsReferenceThroughARepeatAndACut)
{
    constexpr Size kSize{96, 64};
    for (const auto& [motion, effort] : kBuilds) {
        const StageConfig config = temporal(motion, effort, {{"delay", int{effort == 3}}});
        const Clip first = clip_for(config, kSize, 1, 3);
        const Clip second = clip_for(config, kSize, 5, 2);
        expect_match(config, {first[0], first[1], first[1], first[2], second[0], second[1]});
    }
}

TEST_P(Temporal, MatchesItsReferenceWithADelay)
{
    const StageConfig usual = temporal("overlapped", 3, {{"delay", 1}});
    expect_match(usual, clip_for(usual, {499, 21}, 1, 2));
    expect_match(usual, clip_for(usual, {67, 35}, 2, 1));
    const StageConfig other =
        temporal("overlapped", 4, {{"delay", 1}, {"luma", Amount{6}}, {"tolerance", Amount{2}}});
    expect_match(other, clip_for(other, {35, 141}, 3, 2));
}

// The map is far finer than a code value, so it shows even a small fault in the network's inputs.
TEST_P(Temporal, TheNoiseLeftMatchesItsReference)
{
    constexpr Size kSize{259, 45};
    for (const auto& [motion, effort] : kBuilds) {
        const StageConfig config = temporal(motion, effort, {{"delay", int{effort == 3}}});
        const Clip clip = clip_for(config, kSize, 1, 4);
        Queue& queue = device().queue();
        NoiseModel model(queue, profile_of(uneven_noise()), kSize);
        const std::unique_ptr<Stage> stage = config.type->make(queue, config.params, kSize);
        reference::Temporal filter(config.params);
        DeviceFrame in(kSize);
        DeviceFrame next(kSize);
        DeviceFrame out(kSize);
        for (size_t frame = 0; frame < clip.size(); ++frame) {
            const reference::Fields noise = reference::draw_maps(clip[frame][0], uneven_noise());
            const Picture blended = filter.filter(clip[frame], noise);
            // Only the first blend is in whole code values here.
            const bool looks_ahead = config.params.integer("delay") > 0 && frame == 0;
            in.write(clip[frame]);
            if (looks_ahead) {
                next.write(clip[frame + 1]);
                filter.look_ahead(blended, clip[frame + 1], noise);
            }
            stage->enqueue({queue,
                            config.params,
                            {true, true},
                            in.frame(),
                            out.frame(),
                            model.describe(queue, in.frame()),
                            std::span(&next.frame(), looks_ahead)});
            const NoiseEffect effect = stage->effect(config.params);
            SCOPED_TRACE(fmt::format("frame {} of{}", frame, describe(config.params)));
            EXPECT_LT(median_error(*effect.luma_map, kSize, filter.noise_left().luma.map), 0.003);
            EXPECT_LT(median_error(*effect.chroma_map, kSize.half(), filter.noise_left().chroma.map), 0.003);
        }
    }
}

TEST_P(Temporal, TheNextStageFollowsTheNoiseLeft)
{
    constexpr Size kSize{259, 45};
    const StageConfig first = temporal("none", 1);
    const StageConfig second = stage("dct");
    Chain alone(device(), {{first}, profile_of(uneven_noise())}, kSize);
    Chain both(device(), {{first, second}, profile_of(uneven_noise())}, kSize);
    reference::Temporal filter(first.params);
    for (const Picture& picture : clip_for(first, kSize, 1, 4)) {
        const Picture between = process(alone, picture);
        filter.filter(picture, reference::draw_maps(picture[0], uneven_noise()));
        const Picture wanted = reference::dct({between, second.params, {}, filter.noise_left()});
        ASSERT_TRUE(is_near(process(both, picture), wanted, shrinkage_tolerance(between, wanted)));
    }
}

TEST_P(Temporal, AStrengthOfZeroLeavesThatPlaneAlone)
{
    constexpr Size kSize{67, 35};
    const auto chain = [&](const Settings& settings) {
        return Chain(device(), {{temporal("blocks", 2, settings)}, {.sigma = 5}}, kSize);
    };
    Chain both = chain({});
    Chain luma = chain({{"chroma", Amount{0}}});
    Chain chroma = chain({{"luma", Amount{0}}});
    // Only up to the second frame is motion found against the same history.
    for (int frame = 0; frame < 2; ++frame) {
        const Picture in = footage(kSize, 1, frame, 1);
        const Picture out = process(both, in);
        EXPECT_TRUE(is_near(process(luma, in), {out[0], in[1], in[2]}, {0}));
        EXPECT_TRUE(is_near(process(chroma, in), {in[0], out[1], out[2]}, {0}));
    }
}

TEST_P(Temporal, OneChangedSampleIsNoRepeat)
{
    constexpr Size kSize{275, 67};
    Chain chain(device(), {{temporal("none", 1)}, {.sigma = 5}}, kSize);
    const Picture scene = landscape(kSize, 1);
    unsigned seed = 0;
    process(chain, noisy(scene, {5}, seed));
    for (int plane = 0; plane < 3; ++plane) {
        const auto [width, height] = scene[plane].size;
        for (const auto& [x, y] :
             {std::pair{0, 0}, {width - 1, 15}, {63, height - 1}, {width - 1, height - 1}}) {
            Picture picture = noisy(scene, {5}, ++seed);
            const Picture last = process(chain, picture, storage_for(seed));
            ASSERT_TRUE(process(chain, picture, storage_for(seed + 1)) == last)
                << "a repeat, laid out otherwise";
            double& sample = picture[plane].at(x, y);
            sample += sample < 128 ? 1 : -1;
            EXPECT_FALSE(process(chain, picture, storage_for(seed)) == last)
                << fmt::format("({}, {}) of {}", x, y, "YUV"[plane]);
        }
    }
}

TEST_P(Temporal, ANewFrameWeighsAtLeastOneOverFrames)
{
    constexpr Size kSize{32, 32};
    for (const double frames : {1, 2, 4}) {
        // At this strength, the step is well within the noise.
        Chain chain(device(),
                    {{temporal("none", 1,
                               {{"luma", Amount{100}}, {"chroma", Amount{0}}, {"frames", Amount{frames}}})}},
                    kSize);
        Picture picture = flat_picture(kSize, 100);
        for (int frame = 0; frame < 20; ++frame) {
            picture[1].at(0, 0) = frame; // Or it would be a repeat.
            process(chain, picture);
        }
        const Samples luma = process(chain, flat_picture(kSize, 124))[0];
        EXPECT_GE(std::ranges::min(luma.values), 100 + 24 / frames) << frames << " frames";
        EXPECT_LE(std::ranges::max(luma.values), 124) << frames << " frames";
    }
}

// Small enough for Oclgrind, which checks every access.
TEST_P(Temporal, SmallFramesMatchTheReference)
{
    for (const auto& [motion, effort] : kBuilds) {
        const StageConfig config = temporal(motion, effort, {{"delay", int{effort == 3}}});
        Clip clip = clip_for(config, {21, 9}, 1, 2);
        // The kernel treats a repeat alike in all builds.
        if (effort == 1)
            clip.push_back(clip.back());
        expect_match(config, clip, 1);
        if (effort < 3)
            expect_match(config, clip_for(config, {2, 2}, 2, 2), 2);
    }
}

INSTANTIATE_FOR_EVERY_SCHEDULE(Temporal);

// In one schedule, to save compiling. The next frame has the large network whatever the effort.
TEST(Delay, MatchesItsReferenceAtTheLowerEfforts)
{
    for (const auto& [motion, effort] : std::span(kBuilds).first(2)) {
        const StageConfig config = temporal(motion, effort, {{"delay", 1}});
        expect_match(config, clip_for(config, {128, 64}, 1, 4));
    }
}

TEST(Delay, TheNextFrameIsLeftOutIfItIsACutOrARepeat)
{
    constexpr Size kSize{96, 64};
    const auto second_of = [&](int delay, const Picture& third) {
        Chain chain(device(), {{temporal("blocks", 2, {{"delay", delay}})}, {.sigma = 5}}, kSize);
        return process_clip(chain, {footage(kSize, 1, 0, 1), footage(kSize, 1, 1, 1), third})[1];
    };
    const Picture prompt = second_of(0, footage(kSize, 1, 2, 1));
    EXPECT_FALSE(second_of(1, footage(kSize, 1, 2, 1)) == prompt);
    EXPECT_TRUE(second_of(1, footage(kSize, 5, 2, 1)) == prompt) << "a cut";
    EXPECT_TRUE(second_of(1, footage(kSize, 1, 1, 1)) == prompt) << "a repeat";
}

} // namespace
} // namespace ungrain::test
