// The daemon with stages that delay and that change the size.

#include <csignal>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tests/contract/fixture.h"
#include "tests/support/eventually.h"
#include "tests/support/process.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;

class StagedDaemon : public Staged {
protected:
    static constexpr const char* kOnce = "type: file, path: in.i420, size: 64x48";
    static constexpr const char* kLoop = "type: file, path: in.i420, size: 64x48, loop: true, fps: 200";

    void configure(const std::string& chain, const std::string& source)
    {
        scratch.write("c.yaml", fmt::format("source: {{{}}}\nchain: {}\ncontrol: {{socket: '{}'}}\n"
                                            "sinks: [{{type: file, path: live.i420}}]\n",
                                            source, chain, scratch.path("socket")));
    }
    int ctl(const std::string& arguments) { return run("ungrainctl --socket socket " + arguments); }
    void await_growth(const std::string& name) const
    {
        const size_t wanted = scratch.read(name).size() + 5 * bytes_of(kClip);
        ASSERT_TRUE(eventually([&] { return scratch.read(name).size() > wanted; })) << scratch.read("log");
    }
};

TEST_F(StagedDaemon, AClipComesOutWhole)
{
    configure("[wait, halve]", kOnce);
    ASSERT_EQ(run(program("ungraind") + "-c c.yaml"), 0) << err;
    EXPECT_THAT(err, HasSubstr("processed 9 frames"));
    EXPECT_TRUE(frames("live.i420", kClip.half()) == halved(waited()));
    ASSERT_EQ(run(program("ungraind") + "-c c.yaml --frames 4 --set 'chain=[wait: {frames: 2}]'"), 0) << err;
    EXPECT_TRUE(frames("live-1.i420") == waited(2, 4));
}

TEST_F(StagedDaemon, ReloadsAndTheStopLoseNoFrame)
{
    configure("[wait]", kLoop);
    Process daemon(scratch, program("ungraind") + "-c c.yaml", "log");
    await_growth("live.i420");
    for (const auto& [chain, file] : {std::pair{"[wait: {frames: 3}]", "live.i420"},
                                      {"[halve, wait]", "live-1.i420"},
                                      {"[wait: {frames: 2}]", "live-2.i420"}}) {
        configure(chain, kLoop);
        ASSERT_EQ(ctl("reload"), 0) << err;
        await_growth(file);
        ASSERT_EQ(ctl("snapshot -"), 0) << err;
        EXPECT_EQ(out.at(19), std::string_view(file) == "live-1.i420" ? 32 : 64) << "its width";
    }
    ASSERT_EQ(daemon.end(SIGTERM), 0);

    // Neither stage changes the first samples, so they tell which frame it was.
    const auto input = frames("in.i420");
    size_t count = 0;
    for (const auto& part : {frames("live.i420"), frames("live-1.i420", kClip.half()), frames("live-2.i420")})
        for (const std::string& frame : part)
            ASSERT_EQ(frame.substr(0, 32), input[count++ % kCount].substr(0, 32)) << count;
    EXPECT_THAT(scratch.read("log"), HasSubstr(fmt::format("processed {} frames", count)));
}

TEST_F(StagedDaemon, ARecordingReplaysAsItRanThroughChangesAndPreviews)
{
    configure("[wait, halve]", kLoop);
    Process daemon(scratch, program("ungraind") + "-c c.yaml", "log");
    await_growth("live.i420");
    Process recorder(scratch, "ungrainctl --socket socket record r >summary", "record.log");
    await_growth("r.nv12");
    for (const char* change :
         {"preview split", "set wait.frames=2", "preview bypass", "preview off", "set wait.frames=1"}) {
        ASSERT_EQ(ctl(change), 0) << err;
        await_growth("r.nv12");
    }
    ASSERT_EQ(recorder.end(SIGINT), 0) << scratch.read("record.log");
    await_growth("live.i420");
    ASSERT_EQ(daemon.end(SIGTERM), 0);

    ASSERT_EQ(run(program("ungrain") + "replay r.jsonl -o again.i420"), 0) << err;
    std::string again = scratch.read("again.i420");
    EXPECT_EQ(frames("again.i420", kClip.half()).size(), frames("r.nv12").size());
    again.resize(again.size() - bytes_of(kClip.half())); // Live, the last saw a frame that was not recorded.
    EXPECT_NE(scratch.read("live.i420").find(again), std::string::npos);
}

TEST_F(StagedDaemon, APreviewShowsEachFramesOwnInput)
{
    configure("[wait]", kLoop);
    Process daemon(scratch, program("ungraind") + "-c c.yaml", "log");
    await_growth("live.i420");
    ASSERT_EQ(ctl("preview bypass"), 0) << err;
    await_growth("live.i420");
    await_growth("live.i420");
    ASSERT_EQ(ctl("preview split"), 0) << err;
    await_growth("live.i420");
    await_growth("live.i420");
    ASSERT_EQ(daemon.end(SIGTERM), 0);

    // In a row of U, `wait` shows the next frame's samples and a preview the frame's own.
    const auto input = frames("in.i420");
    const auto live = frames("live.i420");
    std::string seen;
    for (size_t i = 0; i + 1 < live.size(); ++i) {
        const auto shows = [&](size_t frame, size_t at) {
            return live[i].substr(kClip.area() + at, 16) ==
                   input[frame % kCount].substr(kClip.area() + at, 16);
        };
        const char kind = shows(i + 1, 0) && shows(i + 1, 16) ? 'o'
                          : !shows(i, 0)                      ? '?'
                          : shows(i, 16)                      ? 'b'
                          : shows(i + 1, 16)                  ? 's'
                                                              : '?';
        if (!seen.ends_with(kind))
            seen += kind;
    }
    EXPECT_EQ(seen, "obs");
}

} // namespace
} // namespace ungrain::test
