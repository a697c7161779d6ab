// Pictures as cameras in the field deliver them, and what each preset must make of them.
// --gtest_output=json:FILE keeps the figures of the tests that pass, too.

#include <cmath>
#include <cstdlib>

#include <fmt/core.h>

#include "settings/config.h"
#include "tests/kernels/harness.h"
#include "tests/kernels/pattern_clip.h"
#include "tests/support/clips.h"
#include "tests/support/codec.h"

namespace ungrain::test {
namespace {

constexpr Size kSize{192, 128};

/// Coarser than a sample, and stronger in the shadows, as after demosaicing and a gamma curve.
Grain camera_grain()
{
    return {7, 0.3, [](double luma) { return 1.5 - luma / 255; }};
}

/// One frame of the pattern, which has both fine detail and smooth areas, again and again.
Frames still_scene(int count)
{
    Frames clip(count, pattern_clip(kSize, 1)[0]);
    return clip;
}

void dim(Picture& picture, double light)
{
    for (double& value : picture[0].values)
        value = 16 + (value - 16) * light;
}

Frames dimmed(Frames clip, double light)
{
    for (Picture& picture : clip)
        dim(picture, light);
    return clip;
}

/// Takes the luma within `area` from `patch`.
Frames patched(Frames clip, const Frames& patch, const Area& area)
{
    for (size_t frame = 0; frame < clip.size(); ++frame)
        clip[frame][0] =
            generate(kSize, [&](int x, int y) { return (area(x, y) ? patch : clip)[frame][0](x, y); });
    return clip;
}

/// Shows each frame as often as `times` says, which starts again at its end.
Frames repeated(const Frames& clip, const std::vector<int>& times)
{
    Frames result;
    for (size_t frame = 0; frame < clip.size(); ++frame)
        result.insert(result.end(), times[frame % times.size()], clip[frame]);
    return result;
}

/// By how many dB one mean squared error is worse than another.
double loss(double error, double other)
{
    return 10 * std::log10(error / other);
}

void expect_at_most(double limit, double figure, const std::string& meaning)
{
    testing::Test::RecordProperty(meaning, fmt::format("{:.2f}", figure));
    EXPECT_TRUE(figure <= limit) << fmt::format("{:.2f} (at most {}): {}", figure, limit, meaning);
}

class Field : public testing::TestWithParam<const char*> {
protected:
    /// Sharpening moves away from the clean picture on purpose, so it is off.
    static Chain make_chain(Size size, std::vector<std::string> settings = {})
    {
        settings.emplace_back("edge.gain=0");
        return {device(), load_config(GetParam(), settings).chain, size};
    }

    static Frames denoised(const Frames& clip, const std::vector<std::string>& settings = {})
    {
        Chain chain = make_chain(clip[0][0].size, settings);
        return process_clip(chain, clip);
    }

    static double loss_to_repeats(const std::vector<int>& times)
    {
        const Frames clean = pattern_clip(kSize, 14);
        const Frames distinct = noisy(clean, {7});
        const Frames truth = repeated(clean, times);
        const int first = static_cast<int>(truth.size()) / 2;
        return loss(luma_error(denoised(repeated(distinct, times)), truth, first),
                    luma_error(repeated(denoised(distinct), times), truth, first));
    }

    static double loss_to_running_mean(double light, const Grain& grain)
    {
        const Frames clean = dimmed(still_scene(60), light);
        const Frames in = noisy(clean, grain);
        return loss(luma_error(denoised(in), clean, 48), luma_error(running_mean(in, 12), clean, 48));
    }
};

TEST_P(Field, AMaskCostsTheRestOfThePictureNothing)
{
    const Frames clean = pattern_clip(kSize, 18);
    const Frames plain = noisy(clean, {7});
    const Frames masked = patched(plain, Frames(clean.size(), flat_picture(kSize, 100)),
                                  [](int x, int y) { return x >= 124 && y >= 92; });
    const Area rest = [](int x, int y) { return x < 108 || y < 76; };
    expect_at_most(
        0.5, loss(luma_error(denoised(masked), clean, 8, rest), luma_error(denoised(plain), clean, 8, rest)),
        "dB lost elsewhere to a solid box");
}

TEST_P(Field, FaintNoiseInBlackBarsCostsADarkPictureNothing)
{
    const Frames clean = dimmed(pattern_clip(kSize, 18), 0.35);
    const Frames plain = noisy(clean, {7});
    const Frames black(clean.size(), flat_picture(kSize, 16));
    const auto error = [&](const Frames& bars) {
        const Frames in = patched(plain, bars, [](int /*x*/, int y) { return y < 20 || y >= 108; });
        return luma_error(denoised(in), clean, 8, [](int /*x*/, int y) { return y >= 36 && y < 92; });
    };
    expect_at_most(0.5, loss(error(noisy(black, {0.8})), error(black)), "dB lost to noise in the bars");
}

TEST_P(Field, CornersThatShadingCorrectionMadeNoisierAreCleaned)
{
    // The squared distance from the centre, which is 1 in the corners.
    const auto radius2 = [](int x, int y) {
        return std::pow(
            std::hypot(2 * x - kSize.width, 2 * y - kSize.height) / std::hypot(kSize.width, kSize.height), 2);
    };
    const Samples sigma = generate(kSize, [&](int x, int y) { return 3.5 + 5.5 * radius2(x, y); });
    const Samples outer = generate(kSize, [&](int x, int y) { return radius2(x, y) > 0.6 ? 1 : 0; });
    const Samples power =
        generate(kSize, [&](int x, int y) { return outer(x, y) * std::pow(sigma(x, y), 2); });
    const Frames clean = pattern_clip(kSize, 22);
    const auto error = [&](const Grain& grain) {
        const Area corners = [&](int x, int y) { return outer(x, y) > 0; };
        return luma_error(denoised(noisy(clean, grain)), clean, 12, corners);
    };
    expect_at_most(
        1, loss(error({.sigma = 1, .by_place = sigma}), error({std::sqrt(mean(power) / mean(outer))})),
        "dB lost in the corners against even noise of their strength");
}

TEST_P(Field, RepeatedFramesCostNothing)
{
    expect_at_most(0.5, loss_to_repeats({5}), "dB lost where each frame comes five times");
}

TEST_P(Field, APulldownCostsNothing)
{
    expect_at_most(0.5, loss_to_repeats({3, 2}), "dB lost where frames come three times and twice in turn");
}

TEST_P(Field, AStillDayIsAsCleanAsARunningMean)
{
    expect_at_most(0, loss_to_running_mean(1, {9}), "dB behind a running mean of 12 frames");
}

TEST_P(Field, AStillNightIsAsCleanAsARunningMean)
{
    expect_at_most(0, loss_to_running_mean(0.35, camera_grain()), "dB behind a running mean of 12 frames");
}

TEST_P(Field, FaintStarsSurvive)
{
    constexpr double kSky = 32;
    constexpr double kPeak = 14;
    constexpr int kSpacing = 21;
    constexpr int kFirst = 32;
    const auto offset = [](int at) { return at % kSpacing - kSpacing / 2; };
    Picture sky = flat_picture(kSize, 128);
    sky[0] = generate(kSize, [&](int x, int y) {
        return kSky + kPeak * std::exp(-offset(x) * offset(x) - offset(y) * offset(y));
    });
    const Frames out = denoised(noisy(Frames(44, sky), {7}));
    double sum = 0;
    int count = 0;
    for (size_t frame = kFirst; frame < out.size(); ++frame)
        for (int y = kSpacing / 2; y < kSize.height; y += kSpacing)
            for (int x = kSpacing / 2; x < kSize.width; x += kSpacing, ++count)
                sum += out[frame][0](x, y) - kSky;
    expect_at_most(50, 100 - 100 * sum / count / kPeak, "per cent lost of the peak");
}

// A wall whose texture is as fine as noise, beside something dark and plain.
TEST_P(Field, AFirstFrameKeepsTextureThatLooksLikeNoise)
{
    for (const double level : {130, 180}) {
        const Frames wall(2, noisy(flat_picture(kSize, level), {12}, 99));
        const Frames clean =
            patched(Frames(2, flat_picture(kSize, 50)), wall, [](int x, int) { return x > 48; });
        const Frames input{noisy(clean[0], {5}, 1), noisy(clean[1], {5}, 2)};
        Chain chain = make_chain(kSize);
        // Taken for noise, the texture would go whole, which leaves an error of 10.
        EXPECT_LT(rms_difference(process_clip(chain, input)[0][0], clean[0][0]),
                  chain.delay() > 0 ? 4.5 : 6.5);
    }
}

TEST_P(Field, BrightnessKeepsUpWithAFade)
{
    constexpr int kFrames = 42;
    constexpr int kFirst = 22;
    Frames clean = still_scene(kFrames);
    for (int frame = 10; frame < kFrames; ++frame)
        dim(clean[frame], 1 - 0.018 * (frame - 10));
    const Frames out = denoised(noisy(clean, {7}));
    double lag = 0;
    for (int frame = kFirst; frame < kFrames; ++frame)
        lag += (mean(out[frame][0]) - mean(clean[frame][0])) / (kFrames - kFirst);
    expect_at_most(1, std::abs(lag), "code values by which the brightness lags");
}

TEST_P(Field, TheBordersAreNearlyAsCleanAsTheMiddle)
{
    // Large enough that the few broad blotches left in the middle average out.
    constexpr Size kField{320, 240};
    const Frames clean(48, flat_picture(kField, 40));
    const Frames out = denoised(noisy(clean, {8, 0.36}));
    const auto depth = [&](int x, int y) {
        return std::min({x, y, kField.width - 1 - x, kField.height - 1 - y});
    };
    const double rim = luma_error(out, clean, 28, [&](int x, int y) { return depth(x, y) < 8; });
    const double middle = luma_error(out, clean, 28, [&](int x, int y) { return depth(x, y) >= 48; });
    // What is left of a flat field is a wide mean, and at the very border that has half as many samples.
    expect_at_most(1.35, std::sqrt(rim / middle), "RMS error at the borders over that in the middle");
}

TEST_P(Field, ALongRunEndsAsWellAsItBegan)
{
    constexpr Size kSmall{128, 80};
    constexpr int kPeriod = 40; // The scene plays back and forth, so any 40 frames show the same.
    const char* wanted = std::getenv("UNGRAIN_TEST_FRAMES"); // NOLINT(concurrency-mt-unsafe)
    const int count = wanted ? std::stoi(wanted) : 600;
    ASSERT_GE(count, 3 * kPeriod) << "UNGRAIN_TEST_FRAMES";
    const Frames scene = pattern_clip(kSmall, kPeriod / 2 + 1);
    const auto clean = [&](int frame) { return scene[std::min(frame % kPeriod, kPeriod - frame % kPeriod)]; };
    const auto source = [&](int frame) { return noisy(clean(frame), {9}, frame); };
    double early = 0;
    double late = 0;
    Chain chain = make_chain(kSmall);
    process_stream(chain, count, source, [&](int frame, const Picture& out) {
        if (frame / kPeriod == 1)
            early += luma_error({out}, {clean(frame)}, 0);
        if (frame >= count - kPeriod)
            late += luma_error({out}, {clean(frame)}, 0);
    });
    expect_at_most(0.2, loss(late, early), "dB by which the last frames are worse than early ones");
}

TEST_P(Field, NoColourOutlastsASwitchToBlackAndWhite)
{
    constexpr int kSwitch = 14;
    const Samples grey(kSize.half(), 128);
    Frames in = noisy(pattern_clip(kSize, kSwitch + 4), {7});
    for (size_t frame = kSwitch; frame < in.size(); ++frame)
        in[frame][1] = in[frame][2] = grey;
    const Picture out = denoised(in)[kSwitch + 2];
    expect_at_most(1, std::hypot(rms_difference(out[1], grey), rms_difference(out[2], grey)) / std::sqrt(2),
                   "RMS colour in the third frame after the switch");
}

constexpr Size kExtremeSize{96, 64};

/// Black and white alone, in every plane: checkerboards that stand or flip, and whole frames that flash.
std::vector<std::pair<std::string, Frames>> extreme_clips()
{
    constexpr int kWhole = 1000;
    std::vector<std::pair<std::string, Frames>> clips;
    for (const int side : {1, 4, 16, kWhole})
        for (const int flips : {0, 1}) {
            Frames clip(6, flat_picture(kExtremeSize, 0));
            for (int frame = 0; frame < std::ssize(clip); ++frame)
                for (Samples& plane : clip[frame])
                    plane = generate(plane.size, [&](int x, int y) {
                        return 255 * ((x / side + y / side + flips * frame + 1) % 2);
                    });
            clips.emplace_back(fmt::format("{} squares of {}", flips ? "flipping" : "still", side), clip);
        }
    return clips;
}

/// Leaves out the share `spared` of the samples, which changed most.
double largest_change(const Frames& out, const Frames& in, double spared = 0)
{
    std::array<int, 256> counts{};
    double total = 0;
    for (size_t frame = 0; frame < in.size(); ++frame)
        for (int i = 0; i < 3; ++i)
            for (size_t at = 0; at < in[frame][i].values.size(); ++at, ++total)
                ++counts.at(std::lround(std::abs(out[frame][i].values[at] - in[frame][i].values[at])));
    int change = 255;
    for (int larger = counts[change]; larger <= spared * total; larger += counts[change])
        --change;
    return change;
}

std::vector<std::string> every_strength(const std::string& value)
{
    return {"temporal.luma=" + value, "temporal.chroma=" + value, "dct.luma=" + value, "dct.chroma=" + value};
}

TEST_P(Field, ExtremePicturesPassUnchangedAtATinyStrength)
{
    for (const auto& settings : {every_strength("0.01"), {"noise=0.01"}}) {
        Chain chain = make_chain(kExtremeSize, settings);
        for (const auto& [name, clip] : extreme_clips()) {
            chain.reset();
            expect_at_most(1, largest_change(process_clip(chain, clip), clip),
                           fmt::format("largest change of {} with {}", name, settings[0]));
        }
    }
}

TEST_P(Field, ExtremePicturesOverflowNothing)
{
    // Averaging takes a sample to about mid-grey, and an overflow to the other end of the range.
    constexpr double kPastGrey = 192;
    for (const auto& settings : {every_strength("255"), {"noise=auto"}}) {
        Chain chain = make_chain(kExtremeSize, settings);
        for (const auto& [name, clip] : extreme_clips()) {
            chain.reset();
            const bool still = clip[0] == clip[1];
            const double limit = still && mean(clip[0][0]) == 255 ? 1 : kPastGrey;
            // A flip looks like motion, which at the frame's edge brings in history of the other colour.
            expect_at_most(limit, largest_change(process_clip(chain, clip), clip, still ? 0 : 0.01),
                           fmt::format("largest change of {} with {}", name, settings[0]));
        }
    }
}

/// Noise that has been through a codec is neither white nor new in each frame.
class CodedField : public Field {
protected:
    static void expect_to_beat_plain_filter(Frames (*codec)(Frames, double), double step)
    {
        const Frames clean = pattern_clip(kSize, 24);
        const Frames coded = codec(noisy(clean, camera_grain()), step);
        const double plain = luma_error(blurred(running_mean(coded, 3), 0.06), clean, 0);
        const double before = luma_error(coded, clean, 0);
        const double after = luma_error(denoised(coded), clean, 0);
        SCOPED_TRACE(fmt::format("the preset gains {:.2f} dB, and the plain filter {:.2f} dB",
                                 loss(before, after), loss(before, plain)));
        ASSERT_LT(plain, before) << "the plain filter sets no bar";
        expect_at_most(0, loss(after, plain), "dB behind a running mean and a small blur");
    }
};

TEST_P(CodedField, BeatsAPlainFilterAfterIntraCoding)
{
    expect_to_beat_plain_filter(coded_intra, 12);
}

TEST_P(CodedField, BeatsAPlainFilterAfterInterCoding)
{
    expect_to_beat_plain_filter(coded_inter, 18);
}

std::string preset_name(const testing::TestParamInfo<const char*>& test)
{
    return test.param;
}

INSTANTIATE_TEST_SUITE_P(, Field, testing::Values("fast", "default", "quality", "best"), preset_name);
INSTANTIATE_TEST_SUITE_P(, CodedField, testing::Values("default", "quality", "best"), preset_name);

} // namespace
} // namespace ungrain::test
