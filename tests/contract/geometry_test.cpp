// The daemon with `geometry`, and with sinks of their own size and rate.

#include <csignal>
#include <random>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "daemon/sinks/thinner.h"
#include "tests/contract/fixture.h"
#include "tests/support/eventually.h"
#include "tests/support/process.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

TEST(Thinner, KeepsTheRateForHoursWhateverTheJitter)
{
    std::mt19937 random(1);
    for (const double from : {30.0, 30000 / 1001.0, 25.0, 60.0})
        for (const double to : {24.0, 15.0, 12.5, 7.0, 0.1}) {
            Thinner thinner(frame_rate(to));
            int kept = 0;
            double worst = 0;
            for (int frame = 0; frame < 2 * 3600 * from; ++frame) {
                const double seconds = frame / from + 2e-6 * static_cast<double>(random() % 1000);
                if (thinner.keeps(std::llround((1e6 + seconds) * 1e9)))
                    worst = std::max(worst, std::abs(seconds - kept++ / to));
            }
            EXPECT_LT(worst, 0.5 / from + 0.005) << from << " to " << to;
            EXPECT_NEAR(kept, 2 * 3600 * to, 1) << from << " to " << to;
        }
}

TEST(Thinner, MakesUpForNoGapAndFollowsTimeBack)
{
    Thinner thinner({1, 1});
    std::string kept;
    for (const int64_t ms : {0, 250, 500, 750, 1000, 9000, 9250, 9500, 9750, 10000, 100, 350})
        kept += thinner.keeps(ms * 1'000'000) ? 'x' : '.';
    EXPECT_EQ(kept, "x...xx...xx.");
}

class Shapes : public Staged {
protected:
    void configure(const std::string& source, const std::string& chain, const std::string& sinks)
    {
        scratch.write("c.yaml", fmt::format("source: {{type: file, {}}}\nchain: {}\nsinks: [{}]\n"
                                            "control: {{socket: '{}'}}\n",
                                            source, chain, sinks, scratch.path("socket")));
    }
    int ctl(const std::string& arguments) { return run("ungrainctl --socket socket " + arguments); }
    void await_growth(const std::string& name) const
    {
        const size_t wanted = scratch.read(name).size() + 5 * bytes_of(kClip);
        ASSERT_TRUE(eventually([&] { return scratch.read(name).size() > wanted; })) << scratch.read("log");
    }
};

TEST_F(Shapes, EachSinkGetsItsOwnSizeAndRate)
{
    // The clip has 25 frames a second, and chroma on the left.
    configure("path: in.y4m", "[wait]",
              "{type: file, path: small.y4m, size: 16x10, fps: 6.25}, {type: file, path: main.y4m, fps: 60}");
    ASSERT_EQ(run(program("ungraind") + "-c c.yaml"), 0) << err;
    EXPECT_THAT(err, HasSubstr("small.y4m: 3 delivered, dropped 0 while it was behind and 0 while it was "
                               "unavailable, 6 left out for its fps\n"));
    EXPECT_THAT(scratch.read("main.y4m"), StartsWith("YUV4MPEG2 W33 H19 F25:1 "));

    ASSERT_EQ(run(program("ungrain") + "replay main.y4m --set 'chain=[geometry: {size: 16x10}]' -o all.i420"),
              0)
        << err;
    const auto all = frames("all.i420", {16, 10});
    ASSERT_EQ(all.size(), 9U);
    const std::string small = scratch.read("small.y4m");
    EXPECT_THAT(small, StartsWith("YUV4MPEG2 W16 H10 F25:4 "));
    EXPECT_TRUE(small.substr(small.find('\n') + 1) ==
                "FRAME\n" + all[0] + "FRAME\n" + all[4] + "FRAME\n" + all[8]);
}

TEST_F(Shapes, ALiveCropIsRefusedOrTakenAndASinkKeepsItsSize)
{
    configure("path: in.i420, size: 64x48, loop: true, fps: 200", "[geometry]",
              "{type: file, path: main.i420}, {type: file, path: small.i420, size: 32x24, fps: 100}");
    Process daemon(scratch, program("ungraind") + "-c c.yaml", "log");
    await_growth("main.i420");
    EXPECT_EQ(ctl("set 'geometry.crop=[8, 8, 64, 32]'"), 78);
    EXPECT_THAT(err, HasSubstr("at least 72x40, but gets one of 64x48"));
    await_growth("main.i420");
    ASSERT_EQ(ctl("set 'geometry.crop=[8, 8, 48, 32]' geometry.rotate=90"), 0) << err;
    await_growth("main-1.i420");
    await_growth("small.i420");
    ASSERT_EQ(ctl("status --json"), 0) << err;
    EXPECT_GT(nlohmann::json::parse(out).at("sinks").at(1).at("thinned_frames"), 0);
    ASSERT_EQ(daemon.end(SIGTERM), 0);

    const size_t count = frames("main.i420").size() + frames("main-1.i420", {32, 48}).size();
    const size_t small = frames("small.i420", {32, 24}).size();
    EXPECT_NEAR(2.0 * small, count, 2);
    EXPECT_THAT(scratch.read("log"), HasSubstr(fmt::format("processed {} frames", count)));
    EXPECT_THAT(scratch.read("log"), HasSubstr(fmt::format(", {} left out", count - small)));
}

TEST_F(Shapes, APreviewIsTurnedLikeTheResultAndReplaysAsItRan)
{
    const std::string geometry = "geometry: {crop: [2, 2, 60, 40], rotate: 90, size: 32x48}";
    configure("path: in.i420, size: 64x48, loop: true, fps: 200", "[color_map, " + geometry + "]",
              "{type: file, path: live.i420}");
    Process daemon(scratch, program("ungraind") + "-c c.yaml", "log");
    await_growth("live.i420");
    Process recorder(scratch, "ungrainctl --socket socket record r >summary", "record.log");
    await_growth("r.nv12");
    for (const char* change : {"set geometry.flip=vertical", "preview bypass", "set geometry.flip=none"}) {
        ASSERT_EQ(ctl(change), 0) << err;
        await_growth("r.nv12");
    }
    ASSERT_EQ(recorder.end(SIGINT), 0) << scratch.read("record.log");
    ASSERT_EQ(daemon.end(SIGTERM), 0);

    ASSERT_EQ(run(program("ungrain") + "replay r.jsonl -o again.i420"), 0) << err;
    EXPECT_NE(scratch.read("live.i420").find(scratch.read("again.i420")), std::string::npos);
    ASSERT_EQ(run(program("ungrain") + "replay in.i420 --size 64x48 -o turned.i420 --set 'chain=[" +
                  geometry + "]'"),
              0)
        << err;
    EXPECT_EQ(std::ranges::count(frames("turned.i420", {32, 48}), frames("live.i420", {32, 48}).back()), 1);
}

TEST_F(Shapes, ACropNeedsNoSourceToCompileAndIsCheckedAgainstAStatedSize)
{
    configure("path: in.i420, size: 640x480", "[geometry: {crop: [100, 100, 320, 240]}]", "");
    EXPECT_EQ(run(program("ungraind") + "--compile -c c.yaml"), 0) << err;
    EXPECT_EQ(run(program("ungrain") + "check c.yaml"), 0) << err;
    EXPECT_EQ(run(program("ungrain") + "check c.yaml --set source.size=320x240"), 78);
    EXPECT_THAT(err, HasSubstr("at least 420x340"));
}

} // namespace
} // namespace ungrain::test
