#include <fmt/core.h>

#include "media/clip/reader.h"
#include "media/recording/writer.h"
#include "tests/support/test_device.h"
#include "tests/tools/fixture.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Replay : public Tool {
protected:
    /// Four frames: sharpened, left alone for their gain, bypassed, and after a lost one without a stage.
    void record(const recording::Header& from)
    {
        recording::Header header = from;
        header.format.layout = Layout::packed(PixelFormat::Nv12, kSize);
        recording::Writer writer(scratch.path("r"), {});
        writer.write(header);
        const std::string curve = "chain: [edge: {threshold: 60, gain: {by_gain: {1: 0, 8: 1}}}]";
        const std::pair<recording::ChainState, double> steps[] = {
            {{curve}, 8}, {{curve}, 1}, {{curve, Preview::Bypass}, 8}, {{"chain: []"}, 8}};
        for (unsigned i = 0; i < 4; ++i) {
            writer.write(steps[i].first);
            if (i == 3)
                writer.write(recording::Lost{{5}, 2});
            const std::string frame = random_bytes(kFrameBytes, i);
            writer.write({i * i, i, steps[i].second},
                         {reinterpret_cast<const uint8_t*>(frame.data()), frame.size()});
        }
        writer.finish("complete");
    }

    /// A letter for each frame: c if the replay changes it.
    std::string changes(const std::string& options)
    {
        EXPECT_EQ(run("ungrain replay r.jsonl -o out.nv12 " + options), 0) << err;
        const std::string result = scratch.read("out.nv12");
        std::string letters;
        for (unsigned i = 0; i < result.size() / kFrameBytes; ++i)
            letters +=
                result.substr(i * kFrameBytes, kFrameBytes) == random_bytes(kFrameBytes, i) ? '-' : 'c';
        return letters;
    }
};

TEST_F(Replay, FollowsTheRecordedChainUnlessGivenAnother)
{
    record({.device = "a board's GPU"});
    EXPECT_EQ(changes(""), "c---");
    EXPECT_THAT(err, AllOf(HasSubstr("the device 'a board's GPU'"), HasSubstr("lost 2 frames"),
                           HasSubstr("first 3 frames")));
    EXPECT_EQ(changes("--set device=auto"), "c---");
    EXPECT_EQ(changes("--gain 8"), "cc--");
    EXPECT_EQ(changes("--set noise=3"), "c-cc");
    EXPECT_EQ(changes("-c edge.yaml"), "cccc");
    EXPECT_EQ(changes("-c copy.yaml"), "----");
}

TEST_F(Replay, TakesTheRecordedScheduleOnTheRecordedDevice)
{
    const DeviceInfo& info = device().info();
    record({.device = info.name, .driver = info.driver, .schedule = "mobile", .program = UNGRAIN_VERSION});
    EXPECT_EQ(changes("--frames 3"), "c--");
    EXPECT_EQ(err, "");
    EXPECT_EQ(changes("--frames 3 --schedule " + device().schedule().name), "c--");
    if (device().schedule().name != "mobile") {
        EXPECT_THAT(err, HasSubstr("the schedule 'mobile'"));
    }
}

TEST_F(Replay, WritesOverNeitherFileOfARecording)
{
    record({});
    const std::string before = scratch.read("r.jsonl") + scratch.read("r.nv12");
    ASSERT_EQ(run("ln -s r.jsonl link.y4m"), 0);
    for (const std::string arguments : {"r.jsonl -o r.nv12", "r.nv12 -o r.jsonl", "r.nv12 -o link.y4m"}) {
        EXPECT_EQ(run("ungrain replay " + arguments), 64) << arguments;
        EXPECT_THAT(err, HasSubstr("same file"));
    }
    EXPECT_EQ(run("ungrain replay r.jsonl --size 34x19 -o out.y4m"), 64);
    EXPECT_TRUE(scratch.read("r.jsonl") + scratch.read("r.nv12") == before);
}

TEST_F(Replay, WritesOverNoEarlierSegmentNorAnotherRecording)
{
    for (const char* name : {"r", "k"}) {
        recording::Writer writer(scratch.path(name), {.segment_time = 1});
        writer.write(recording::Header{{Layout::packed(PixelFormat::Nv12, kSize)}});
        for (unsigned i = 0; i < 3; ++i)
            writer.write({i, i * int64_t{2'000'000'000}}, std::vector<uint8_t>(kFrameBytes, 7));
        writer.finish("complete");
    }
    ASSERT_EQ(run("ln -s r.nv12 frames.y4m && ln -s k.jsonl side.y4m && cat r*.* k*.* >before"), 0);
    for (const std::string command : {"replay r-1.jsonl -c copy.yaml", "pattern --size 32x32"})
        for (const char* output : {"r.nv12", "k.nv12", "./k-2.nv12", "frames.y4m", "side.y4m"}) {
            EXPECT_EQ(run("ungrain " + command + " -o " + output), 64) << command << " " << output;
            EXPECT_THAT(err, HasSubstr("belongs to the recording"));
        }
    EXPECT_EQ(run("cat r*.* k*.* | cmp - before"), 0);
    scratch.write("notes.jsonl", "{}\n");
    for (const std::string output : {"r.y4m", "notes.nv12", "notes.nv12"})
        EXPECT_EQ(run("ungrain pattern --size 32x32 --frames 1 -o " + output), 0) << err;
}

TEST_F(Replay, WritesOverNoFileInUse)
{
    const std::string pattern = "ungrain pattern --size 32x32 --frames 1 -o ";
    {
        Series sink(scratch.path("live.y4m"), {});
        sink.begin();
        const auto current = sink.begin();
        const ClipReader reader(scratch.write("take1.y4m", make_clip()));
        ASSERT_EQ(run("ln -s live.y4m soft.y4m && ln live-1.y4m hard.y4m && ln -s live.y4m 1.png"), 0);
        for (const std::string& command : {pattern, std::string("ungrain replay in.y4m -c copy.yaml -o ")})
            for (const char* output :
                 {"live.y4m", "live-1.y4m", "soft.y4m", "hard.y4m", "%d.png", "take1.y4m"}) {
                EXPECT_EQ(run(command + output), 64) << command << output;
                EXPECT_THAT(err, HasSubstr("is in use"));
            }
        EXPECT_EQ(run("ungrain calibrate in.y4m -o p.yaml --plot live.y4m"), 64);
        EXPECT_THAT(err, HasSubstr("is in use"));
        EXPECT_EQ(scratch.read("live.y4m") + scratch.read("live-1.y4m"), "");
        EXPECT_EQ(run("touch take01.y4m && " + pattern + "take01.y4m"), 0) << err;
    }
    EXPECT_EQ(run(pattern + "live.y4m"), 0) << err;
}

TEST_F(Replay, OpensARecordingOfFormatVersion1)
{
    const std::string data = UNGRAIN_SOURCE_DIR "/tests/data/recording-v1";
    ASSERT_EQ(run(fmt::format("ungrain replay '{}.jsonl' -o as-live.nv12", data)), 0) << err;
    const std::string input = read_file(data + ".nv12");
    EXPECT_EQ(scratch.read("as-live.nv12").size(), input.size());
    EXPECT_FALSE(scratch.read("as-live.nv12") == input);

    ASSERT_EQ(run(fmt::format("ungrain replay '{0}.nv12' -c copy.yaml -o - | tee copy.y4m | "
                              "ungrain compare - '{0}.jsonl' --json",
                              data)),
              0)
        << err;
    EXPECT_THAT(out, AllOf(HasSubstr("\"mse\": 0.0"), HasSubstr("\"psnr_db\": null")));
    EXPECT_THAT(scratch.read("copy.y4m"), testing::StartsWith("YUV4MPEG2 W32 H24 F30:1 "));
}

} // namespace
} // namespace ungrain::test
