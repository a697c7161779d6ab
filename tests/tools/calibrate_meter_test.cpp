#include <gmock/gmock.h>

#include "base/error.h"
#include "media/pattern/pattern.h"
#include "tests/tools/bursts.h"
#include "tools/calibrate/plot.h"

namespace ungrain::test {
namespace {

using namespace calibration;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

HostPicture picture_of(const Bytes& frame, Size size = kBurstSize)
{
    return host_picture(Layout::packed(PixelFormat::I420, size), frame);
}

Burst measure(const std::vector<Bytes>& frames, Range range = Range::Limited, Size size = kBurstSize)
{
    ClipMeter meter(range);
    for (const Bytes& frame : frames)
        meter.add(picture_of(frame, size), 1);
    return meter.finish().bursts.at(0);
}

std::vector<std::string> notes_of(const Burst& burst)
{
    return judge(burst.tally, "clip");
}

std::string refusal_of(const Shot& shot)
{
    try {
        notes_of(measure(shot.take()));
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

/// The luma sigmas that were not filled in.
std::vector<float> measured(const Burst& burst)
{
    const PlaneFit luma = fit(burst).planes[0];
    std::vector<float> sigmas;
    for (size_t i = 0; i < luma.measured.size(); ++i)
        if (luma.measured[i])
            sigmas.push_back(luma.noise.sigma[i]);
    EXPECT_THAT(sigmas, Not(IsEmpty()));
    return sigmas;
}

/// The noise of a plane from noisy less clean frames, straight from the definition of a PlaneNoise.
class Truth {
public:
    void add(const HostPicture& noisy, const HostPicture& clean, size_t plane)
    {
        const int scale = plane == 0 ? 1 : 2;
        const auto noise = [&](int x, int y) { return noisy[plane].at(x, y) - clean[plane].at(x, y); };
        for (int top = 0; top + 8 <= noisy[plane].size.height; top += 8)
            for (int left = 0; left + 8 <= noisy[plane].size.width; left += 8) {
                double full[4][4];
                double half[4][4];
                int level = 0;
                for (int i = 0; i < 16; ++i) {
                    const int x = left + i % 4 * 2;
                    const int y = top + i / 4 * 2;
                    full[i / 4][i % 4] = noise(left + i % 4, top + i / 4);
                    half[i / 4][i % 4] =
                        (noise(x, y) + noise(x + 1, y) + noise(x, y + 1) + noise(x + 1, y + 1)) / 2.0;
                    level += clean[0].at(scale * (left + i % 4), scale * (top + i / 4));
                }
                // Only blocks near a profile's brightness speak for it.
                const double variance = add_bands(full, 0);
                add_bands(half, 4);
                total_ += variance;
                if (std::abs(level / 16 % 32 - 16) <= 8) {
                    variances_[level / 16 / 32] += variance;
                    ++counts_[level / 16 / 32];
                }
            }
    }

    bool has(size_t bin) const { return counts_[bin] >= 60; }
    double sigma(size_t bin) const { return std::sqrt(variances_[bin] / counts_[bin]); }
    double band(size_t index) const { return std::sqrt(bands_[index] / total_); }

private:
    double add_bands(const double (&block)[4][4], int first)
    {
        static constexpr double kBasis[4][4] = {{0.5, 0.5, 0.5, 0.5},
                                                {0.632456, 0.316228, -0.316228, -0.632456},
                                                {0.5, -0.5, -0.5, 0.5},
                                                {0.316228, -0.632456, 0.632456, -0.316228}};
        static constexpr double kMembers[] = {2, 3, 4, 6};
        double sum = 0;
        for (int k = 1; k < 16; ++k) {
            double coefficient = 0;
            for (int i = 0; i < 16; ++i)
                coefficient += block[i / 4][i % 4] * kBasis[k / 4][i / 4] * kBasis[k % 4][i % 4];
            const int band = std::min(k / 4 + k % 4, 4) - 1;
            bands_[first + band] += coefficient * coefficient / kMembers[band];
            sum += coefficient * coefficient;
        }
        return sum / 15;
    }

    std::array<double, 8> variances_{};
    std::array<int, 8> counts_{};
    std::array<double, 8> bands_{};
    double total_ = 0;
};

TEST(Calibration, FindsThePatternsNoiseWithinATenth)
{
    const Size size{480, 270};
    const Layout layout = Layout::packed(PixelFormat::I420, size);
    const Pattern pattern(size);
    for (const double sigma : {1, 3, 8, 20}) {
        std::vector<Bytes> frames(16, Bytes(layout.bytes()));
        Bytes clean(layout.bytes());
        std::array<Truth, 2> truths;
        for (size_t number = 0; number < frames.size(); ++number) {
            pattern.render(number, sigma, layout, frames[number]);
            pattern.render(number, 0, layout, clean);
            for (size_t plane = 0; plane < 3 && number % 2 == 0; ++plane)
                truths[plane > 0].add(picture_of(frames[number], size), picture_of(clean, size), plane);
        }
        const Burst burst = measure(frames, Range::Limited, size);
        EXPECT_THAT(notes_of(burst),
                    AllOf(Contains(HasSubstr("in motion")), Each(Not(HasSubstr("flickers")))));
        for (size_t plane = 0; plane < 2; ++plane) {
            SCOPED_TRACE(testing::Message() << "sigma " << sigma << ", " << kPlaneNames[plane]);
            const PlaneNoise noise = fit(burst).planes[plane].noise;
            int compared = 0;
            for (size_t i = 0; i < 8; ++i) {
                EXPECT_NEAR(noise.bands[i] / truths[plane].band(i), 1, 0.1) << "band " << i;
                if (truths[plane].has(i)) {
                    EXPECT_NEAR(noise.sigma[i] / truths[plane].sigma(i), 1, 0.1) << "at " << kBrightnesses[i];
                    ++compared;
                }
            }
            EXPECT_GE(compared, 3);
        }
    }
}

TEST(Calibration, FollowsBrightnessWhateverTheTexture)
{
    for (unsigned seed = 1; seed <= 4; ++seed) {
        const auto sigma = [seed](double level) { return seed * (1 + level / 200); };
        const Burst burst = measure(Shot{.sigma = sigma, .frames = 17, .seed = seed}.take(), Range::Full);
        EXPECT_THAT(notes_of(burst), IsEmpty()) << seed;
        const auto [luma, chroma] = fit(burst).planes;
        for (size_t i = 1; i < 7; ++i)
            EXPECT_NEAR(luma.noise.sigma[i] / sigma(kBrightnesses[i]), 1, 0.06) << seed << ' ' << i;
        EXPECT_THAT(chroma.noise.sigma, Each(FloatNear(2, 0.12F)));
        EXPECT_THAT(luma.noise.bands, Each(FloatNear(1, 0.05F)));
    }
}

TEST(Calibration, LeavesOutWhatMovesSlowlyOrFast)
{
    for (const double speed : {0.2, 1.0, 5.0}) {
        const auto scene = [speed](double x, double y, int frame) {
            return Shot::chart(x, y, 0) + (y >= 80 ? 20 * std::sin(0.5 * (x + speed * frame)) : 0);
        };
        const Burst burst = measure(Shot{.scene = scene}.take());
        EXPECT_THAT(notes_of(burst), Contains(HasSubstr("17 % of the picture is in motion"))) << speed;
        EXPECT_THAT(measured(burst), Each(FloatNear(3, 0.2F)));
        EXPECT_THAT(fit(burst).planes[0].noise.bands, Each(FloatNear(1, 0.08F)));
    }
}

TEST(Calibration, RefusesAPanEvenUnderAWideSky)
{
    for (const double speed : {0.3, 1.0, 7.0})
        for (const double horizon : {0, 32, 64}) {
            const auto scene = [=](double x, double y, int frame) {
                const double u = x + speed * frame;
                return 120 + (y < horizon ? 0 : 20 * std::sin(0.6 * u + 0.3 * y) + 30 * std::sin(0.11 * u));
            };
            EXPECT_THAT(refusal_of({.scene = scene}), HasSubstr("scene moves")) << speed << ' ' << horizon;
        }
}

TEST(Calibration, EvensOutFlickerAndDrift)
{
    const std::function<double(double, int)> lights[] = {
        [](double level, int frame) { return 16 + (level - 16) * (frame % 2 ? 0.92 : 1); },
        [](double level, int frame) { return level - 5 * (frame % 3); },
        [](double level, int frame) { return 16 + (level - 16) * (1 - 0.01 * frame); }};
    for (const auto& light : lights) {
        Shot shot = shot_with(1.5);
        shot.scene = [&](double x, double y, int frame) { return light(Shot::chart(x, y, 0), frame); };
        shot.frames = 16;
        const Burst burst = measure(shot.take());
        EXPECT_THAT(notes_of(burst), Contains(HasSubstr("flickers or drifts")));
        EXPECT_LT(burst.tally.moving, burst.tally.still / 10);
        EXPECT_THAT(measured(burst), Each(FloatNear(1.53F, 0.1F)));
    }
    const auto bands = [](double x, double y, int frame) {
        return Shot::chart(x, y, 0) + 12 * std::sin(0.07 * y + 2 * frame);
    };
    EXPECT_THAT(refusal_of({.scene = bands}), HasSubstr("flickers in bands"));
}

TEST(Calibration, LeavesOutWhatIsClipped)
{
    const auto scene = [](double x, double /*y*/, int /*frame*/) { return 2.5 * x - 30; };
    for (const auto& [range, low, high] :
         {std::tuple{Range::Limited, 16, 235}, {Range::Limited, 0, 255}, {Range::Full, 0, 255}}) {
        const Burst burst =
            measure(Shot{.scene = scene, .low = low, .high = high, .frames = 16}.take(), range);
        EXPECT_THAT(notes_of(burst), AllOf(Contains(HasSubstr("clipped in the shadows")),
                                           Contains(HasSubstr("clipped in the highlights"))));
        EXPECT_THAT(fit(burst).planes[0].noise.sigma, Each(FloatNear(3, 0.2F)));
    }
    EXPECT_THAT(refusal_of({.scene = [](double, double, int) { return 255; }}), HasSubstr("shorten"));
    EXPECT_THAT(refusal_of({.scene = [](double, double, int) { return 0; }}), HasSubstr("lengthen"));
}

TEST(Calibration, FillsInWhatTheSceneLacks)
{
    const Shot shot{.scene = [](double x, double, int) { return x < 64 ? 80 : 144; },
                    .sigma = [](double level) { return level / 40; }};
    const std::array fits{fit(measure(shot.take()))};
    const auto near = [](float sigma) { return FloatNear(sigma, 0.1F); };
    EXPECT_THAT(fits[0].planes[0].noise.sigma, ElementsAre(near(2), near(2), near(2), near(2.8F), near(3.6F),
                                                           near(3.6F), near(3.6F), near(3.6F)));
    EXPECT_THAT(doubts(fits), ElementsAre(HasSubstr("brightness 16, 48, 112, 176, 208 and 240;")));
}

TEST(Calibration, NoticesNoiseThatWasFilteredOrIsMissing)
{
    for (const double memory : {0.4, 0.7, 0.9})
        EXPECT_THAT(refusal_of({.memory = memory}), HasSubstr("already denoised in time")) << memory;
    EXPECT_THAT(notes_of(measure(Shot{.memory = 0.18}.take())), Contains(HasSubstr("some noise persists")));

    Shot clean = shot_with(0);
    clean.scene = [](double x, double y, int frame) { return Shot::chart(x + (y >= 80 ? frame : 0), y, 0); };
    EXPECT_THAT(refusal_of(clean), HasSubstr("has no noise"));

    // As under a caption that the camera draws.
    const Burst burst = measure(Shot{.sigma = [](double level) { return level < 66 ? 0 : 3; }}.take());
    EXPECT_THAT(notes_of(burst), Contains(HasSubstr("has no noise, and was left out")));
}

TEST(Calibration, DuplicatesChangeNothing)
{
    const std::vector<Bytes> frames = Shot{}.take();
    std::vector<Bytes> doubled;
    for (const Bytes& frame : frames)
        doubled.insert(doubled.end(), 2, frame);
    const Burst burst = measure(doubled);
    EXPECT_EQ(fit(burst).planes[0].noise, fit(measure(frames)).planes[0].noise);
    EXPECT_THAT(notes_of(burst), Contains(HasSubstr("duplicate frames were left out: 8 of 16")));
}

TEST(Calibration, SplitsAtStepsOfGainAndMergesNearOnes)
{
    struct Step {
        double gain, sigma;
        int frames;
    };
    // The picture steps a frame before its metadata at first, and then two frames after it.
    const Step steps[] = {{8, 6, 9}, {8, 2, 1}, {1, 2, 12}, {2, 2, 2}, {4, 2, 2}, {4, 4, 10}, {8.1, 6, 9}};
    ClipMeter meter(Range::Limited);
    unsigned seed = 0;
    for (const Step& step : steps) {
        Shot shot = shot_with(step.sigma, ++seed);
        shot.frames = step.frames;
        for (const Bytes& frame : shot.take())
            meter.add(picture_of(frame), step.gain);
    }
    const ClipMeter::Result result = meter.finish();
    ASSERT_THAT(result.bursts, SizeIs(3));
    EXPECT_EQ(result.unsettled, 14U);
    const Step expected[] = {{1, 2, 8}, {4, 4, 8}, {8, 6, 15}};
    for (size_t i = 0; i < 3; ++i) {
        EXPECT_EQ(result.bursts[i].gain, expected[i].gain);
        EXPECT_EQ(static_cast<int>(result.bursts[i].tally.frames), expected[i].frames);
        for (const float sigma : measured(result.bursts[i]))
            EXPECT_NEAR(sigma / expected[i].sigma, 1, 0.06);
    }
}

TEST(Calibration, ThePlotHoldsAnyNameAsText)
{
    const std::array fits{fit(measure(Shot{}.take()))};
    const std::string svg = plot(fits, "<b>&'\xC3\xA9", "a\x01\xFF\xC0\xAF\xED\xA0\x80\xEF\xBF\xBF\xE2\x82");
    EXPECT_THAT(svg, HasSubstr("Noise profile &#60;b&#62;&#38;&#39;\xC3\xA9<"));
    EXPECT_THAT(svg, testing::ContainsRegex("from a(&#65533;){12}<"));
}

} // namespace
} // namespace ungrain::test
