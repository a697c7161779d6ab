#include <csignal>
#include <optional>
#include <random>

#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/unique_fd.h"
#include "settings/tuning.h"
#include "tests/support/eventually.h"
#include "tests/support/process.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr size_t kFrameBytes = 64 * 48 * 3 / 2;
constexpr const char* kHeader = "YUV4MPEG2 W64 H48 F25:1 Ip A1:1 C420mpeg2 XCOLORRANGE=FULL\n";

class Ungraind : public testing::Test {
protected:
    int run(const std::string& command) { return Process(scratch_, command).wait(); }
    std::string log() const { return scratch_.read("log"); }

    void configure(const std::string& source, const std::string& sinks, const std::string& chain = "[]")
    {
        scratch_.write("c.yaml",
                       fmt::format("source: {{{}}}\nchain: {}\nsinks: [{}]\n", source, chain, sinks));
    }

    static std::string noise(size_t bytes)
    {
        static std::minstd_rand random(1);
        std::string text(bytes, 0);
        for (char& sample : text)
            sample = static_cast<char>(100 + random() % 24);
        return text;
    }

    void write_clip(int frames)
    {
        std::string clip = kHeader;
        for (int i = 0; i < frames; ++i)
            clip += "FRAME\n" + noise(kFrameBytes);
        scratch_.write("in.y4m", clip);
    }

    Scratch scratch_;
};

TEST_F(Ungraind, FileToFilesEqualsReplayThoughTheDisplayIsAbsent)
{
    write_clip(40);
    configure("type: file, path: in.y4m",
              "{type: drm, card: ./no-card}, {type: file, path: live.y4m}, {type: file, path: live.nv12}",
              "[{bilateral: {}}]");
    ASSERT_EQ(run("ungraind -c c.yaml"), 0) << log();
    EXPECT_THAT(log(), AllOf(HasSubstr("waiting for a display"), HasSubstr("processed 40 frames"),
                             HasSubstr("stage bilateral"), HasSubstr("own work: "),
                             HasSubstr("source to device: ")));
    for (const std::string extension : {".y4m", ".nv12"}) {
        ASSERT_EQ(run("ungrain replay in.y4m -c c.yaml -o replay" + extension), 0) << log();
        EXPECT_TRUE(scratch_.read("live" + extension) == scratch_.read("replay" + extension)) << extension;
    }
}

TEST_F(Ungraind, SaysOnceThatASourceReportsNoGain)
{
    constexpr std::string_view kWarning = "read at gain 1";
    write_clip(5);
    configure("type: file, path: in.y4m", "", "[edge: {gain: {by_gain: {1: 0.6, 16: 0.1}}}]");
    ASSERT_EQ(run("ungraind -c c.yaml"), 0) << log();
    EXPECT_THAT(log(), HasSubstr(kWarning));
    EXPECT_EQ(log().find(kWarning), log().rfind(kWarning)) << log();
    ASSERT_EQ(run("ungraind -c c.yaml --set edge.gain=0.6"), 0) << log();
    EXPECT_THAT(log(), Not(HasSubstr(kWarning)));
}

TEST_F(Ungraind, EveryKindOfClipEndsAsInReplay)
{
    write_clip(40);
    const std::string clip = scratch_.read("in.y4m");
    const std::string raw = noise(40 * kFrameBytes);
    const std::tuple<std::string, std::string, int> clips[] = {
        {"cut.y4m", clip + "FRAME\nabc", 0},
        {"damaged.y4m", clip + "something else", 1},
        {"endless-mark.y4m", clip + "FRAME " + std::string(5000, 'x'), 1},
        {"whole.nv12", raw, 0},
        {"cut.i420", raw + "abc", 0},
    };
    for (const auto& [name, content, status] : clips) {
        SCOPED_TRACE(name);
        scratch_.write(name, content);
        const bool sized = !name.ends_with(".y4m");
        configure("type: file, path: " + name + (sized ? ", size: 64x48" : ""),
                  "{type: file, path: live-" + name + ".y4m}", "[{bilateral: {}}]");
        EXPECT_EQ(run("ungraind -c c.yaml"), status) << log();
        EXPECT_THAT(log(), HasSubstr("processed 40 frames"));
        EXPECT_EQ(run("ungrain replay -c c.yaml -o replay.y4m " + name + (sized ? " --size 64x48" : "")),
                  status);
        EXPECT_TRUE(scratch_.read("live-" + name + ".y4m") == scratch_.read("replay.y4m"));
    }
}

TEST_F(Ungraind, LoopsARawClipUpToTheFrameLimit)
{
    const std::string clip = noise(2 * kFrameBytes);
    scratch_.write("in.nv12", clip);
    configure("type: file, path: in.nv12, size: 64x48, loop: true", "{type: file, path: out.nv12}");
    ASSERT_EQ(run("ungraind -c c.yaml --frames 5"), 0) << log();
    EXPECT_TRUE(scratch_.read("out.nv12") == clip + clip + clip.substr(0, kFrameBytes));
}

TEST_F(Ungraind, ReadsRawFramesAsTheSourceDescribesThem)
{
    // Two rows of luma and then one of V and U, with padding after each row and between the planes.
    scratch_.write("in.bin", "ab..cd......vu..");
    const std::string source = "type: file, path: in.bin, size: 2x2, format: NV21, range: pc, matrix: 709, ";
    configure(source + "stride: 4, chroma_offset: 12", "{type: file, path: out.y4m}");
    ASSERT_EQ(run("ungraind -c c.yaml"), 0) << log();
    EXPECT_TRUE(scratch_.read("out.y4m").ends_with("XCOLORRANGE=FULL XMATRIX=BT709\nFRAME\nabcduv"));

    configure(source + "stride: 1", "{type: file, path: out.y4m}");
    EXPECT_EQ(run("ungraind -c c.yaml"), 78);
    EXPECT_NE(log().find("source.stride must be from 2"), std::string::npos) << log();
}

TEST_F(Ungraind, PassesAClipFromStandardInputToStandardOutput)
{
    write_clip(3);
    configure("type: file, path: '-'", "{type: file, path: '-'}");
    ASSERT_EQ(run("ungraind -c c.yaml <in.y4m >out"), 0) << log();
    const auto frames = [](const std::string& clip) { return clip.substr(clip.find('\n')); };
    EXPECT_TRUE(frames(scratch_.read("out")) == frames(scratch_.read("in.y4m")));
}

TEST_F(Ungraind, ASignalEndsTheFileOnAWholeFrame)
{
    for (const int signal : {SIGTERM, SIGINT}) {
        const std::string name = fmt::format("{}.nv12", signal);
        configure("type: pattern, size: 64x48, fps: 200", "{type: file, path: " + name + "}");
        Process daemon(scratch_, "ungraind -c c.yaml");
        ASSERT_TRUE(eventually([&] { return scratch_.read(name).size() > 3 * kFrameBytes; })) << log();
        EXPECT_EQ(daemon.end(signal), 0) << log();

        const size_t size = scratch_.read(name).size();
        EXPECT_EQ(size % kFrameBytes, 0);
        EXPECT_THAT(log(), HasSubstr(fmt::format("{}: {} delivered", name, size / kFrameBytes)));
    }
}

TEST_F(Ungraind, ASignalEndsAWaitForAReader)
{
    write_clip(40);
    ASSERT_EQ(mkfifo((scratch_ / "fifo").c_str(), 0600), 0);
    configure("type: file, path: in.y4m", "{type: file, path: fifo}");
    Process daemon(scratch_, "ungraind -c c.yaml");
    ASSERT_TRUE(eventually([&] { return log().find("processing") != std::string::npos; })) << log();
    EXPECT_EQ(daemon.end(SIGTERM), 0) << log();
}

TEST_F(Ungraind, FramesLeftInAStalledSinkCountAsDropped)
{
    ASSERT_EQ(mkfifo((scratch_ / "fifo").c_str(), 0600), 0);
    const UniqueFd fifo(open((scratch_ / "fifo").c_str(), O_RDWR | O_CLOEXEC));
    // No pipe holds a whole frame of this size.
    configure("type: pattern, size: 1920x1080", "{type: file, path: fifo}");
    Process daemon(scratch_, "ungraind -c c.yaml");
    ASSERT_TRUE(eventually([&] { return log().find("writing Y4M") != std::string::npos; })) << log();
    ASSERT_EQ(daemon.end(SIGTERM), 0) << log();

    const std::string text = log();
    const size_t at = text.find("processed ");
    ASSERT_NE(at, std::string::npos) << text;
    const int frames = std::stoi(text.substr(text.find(' ', at)));
    EXPECT_GT(frames, 0);
    EXPECT_THAT(text, HasSubstr(fmt::format("fifo: 0 delivered, dropped {} while it was behind", frames)));
}

TEST_F(Ungraind, UsesASavedTuningAndSurvivesADamagedOne)
{
    configure("type: pattern, size: 64x48", "{type: file, path: /dev/null}");
    setenv("XDG_STATE_HOME", (scratch_ / "").c_str(), 1);
    const TuningFile file(Device().info());
    unsetenv("XDG_STATE_HOME");
    file.save({find_schedule("mobile"), "a test"});
    ASSERT_EQ(run("ungraind -c c.yaml --frames 1"), 0) << log();
    EXPECT_THAT(log(), AllOf(HasSubstr("as tuned for a test"), HasSubstr("mobile schedule")));

    std::filesystem::resize_file(file.path(), 30);
    ASSERT_EQ(run("ungraind -c c.yaml --frames 1"), 0) << log();
    EXPECT_THAT(log(), AllOf(HasSubstr("warning: ignoring"), HasSubstr("processed 1 frames")));
}

TEST_F(Ungraind, ASignalEndsAWaitForInputWithoutComplaint)
{
    const std::string header = kHeader;
    const std::string frame = "FRAME\n" + noise(kFrameBytes);
    ASSERT_EQ(mkfifo((scratch_ / "fifo").c_str(), 0600), 0);
    for (const std::string path : {"fifo", "'-'"}) {
        configure("type: file, path: " + path, "{type: file, path: /dev/null}");
        for (const std::string& input :
             {header.substr(0, 20), header + "FRA", header + frame, header + frame + frame.substr(0, 99)}) {
            SCOPED_TRACE(fmt::format("{} after {} bytes", path, input.size()));
            const UniqueFd fifo(open((scratch_ / "fifo").c_str(), O_RDWR | O_CLOEXEC));
            ASSERT_EQ(write(fifo.get(), input.data(), input.size()), std::ssize(input));
            Process daemon(scratch_, "ungraind -c c.yaml <fifo");
            ASSERT_TRUE(eventually([&] {
                int unread = 0;
                return ioctl(fifo.get(), FIONREAD, &unread) == 0 && unread == 0;
            })) << log();
            EXPECT_EQ(daemon.end(SIGTERM), 0) << log();
            EXPECT_THAT(log(), AllOf(HasSubstr("processed"), Not(HasSubstr("ungraind: warning")),
                                     Not(HasSubstr("ungraind: error"))));
        }
    }
}

TEST_F(Ungraind, AFileOfCommentsIsGoodAtTheStartAndAtAReload)
{
    scratch_.write("c.yaml", "# chain: fast\n");
    Process daemon(scratch_, "ungraind -c c.yaml --set source.type=pattern --set source.size=64x48 "
                             "--set 'chain=[]' --set 'sinks=[]'");
    ASSERT_TRUE(eventually([&] { return log().find("processing") != std::string::npos; })) << log();
    scratch_.write("c.yaml", "");
    daemon.signal(SIGHUP);
    ASSERT_TRUE(eventually([&] { return log().find("reloaded") != std::string::npos; })) << log();
    EXPECT_EQ(daemon.end(SIGTERM), 0);
    EXPECT_THAT(log(), HasSubstr("reloaded the configuration"));
}

TEST_F(Ungraind, ExitStatusTellsTheKindOfFailure)
{
    EXPECT_EQ(run("ungraind --help >out"), 0);
    EXPECT_THAT(scratch_.read("out"), HasSubstr("Exit status: 0, 64"));
    EXPECT_EQ(run("ungraind --frames 0"), 64);
    EXPECT_EQ(run("ungraind --no-such-flag"), 64);
    EXPECT_EQ(run("ungraind my.yaml"), 64);
    EXPECT_THAT(log(), HasSubstr("'my.yaml' is no option. A configuration follows -c"));

    configure("type: pattern", "{type: file, path: out.y4m}", "[{nlmeens: {}}]");
    EXPECT_EQ(run("ungraind -c c.yaml"), 78);
    EXPECT_THAT(log(), HasSubstr("c.yaml:2:"));

    configure("type: file, path: absent.y4m", "{type: file, path: out.y4m}");
    EXPECT_EQ(run("ungraind -c c.yaml"), 1);
    EXPECT_THAT(log(), HasSubstr("absent.y4m"));

    configure("type: pattern, size: 64x48", "{type: file, path: /dev/full}");
    EXPECT_EQ(run("ungraind -c c.yaml"), 1);
    EXPECT_THAT(log(), HasSubstr("No space left"));

    EXPECT_EQ(run("ungraind --probe >/dev/full"), 1);
    EXPECT_THAT(log(), HasSubstr("No space left"));
}

TEST_F(Ungraind, AStreamHasOnlyOneUser)
{
    write_clip(2);
    const std::string clip = scratch_.read("in.y4m");
    ASSERT_EQ(mkfifo((scratch_ / "fifo").c_str(), 0600), 0);
    const std::tuple<std::string, std::string, std::string, std::string, int> cases[] = {
        {"in.y4m", "-", "-", ">out", 78},
        {"in.y4m", "fifo", "./fifo", "", 78},
        {"in.y4m", "fifo", "-", "1<>fifo", 78},
        {"fifo", "fifo", "/dev/null", "", 78},
        {"in.y4m", "-", "/dev/null", ">>in.y4m", 78},
        {"-", "-", "/dev/null", "<in.y4m >>in.y4m", 78},
        {"in.y4m", "in.y4m", "in.y4m", "", 0},
        {"in.y4m", "/dev/null", "/dev/null", "", 0},
    };
    for (const auto& [source, first, second, redirection, status] : cases) {
        configure(fmt::format("type: file, path: '{}'", source),
                  fmt::format("{{type: file, path: '{}'}}, {{type: file, path: '{}'}}", first, second));
        EXPECT_EQ(run("ungraind -c c.yaml " + redirection), status) << scratch_.read("c.yaml") << log();
        EXPECT_TRUE(scratch_.read("in.y4m") == clip);
    }
}

TEST_F(Ungraind, AClosedStandardStreamIsNotTakenForAnother)
{
    write_clip(2);
    configure("type: file, path: '-'", "{type: file, path: '-'}");
    for (const std::string redirection : {"<&- >out", "<in.y4m >&-"}) {
        EXPECT_EQ(run("ungraind -c c.yaml " + redirection), 1);
        EXPECT_THAT(log(), HasSubstr("Bad file descriptor"));
    }

    configure("type: pattern, size: 64x48", "{type: file, path: out.nv12}");
    EXPECT_EQ(run("sh -c 'exec ungraind -c c.yaml --frames 2 <&- >&- 2>&-'"), 0);
    EXPECT_EQ(scratch_.read("out.nv12").size(), 2 * kFrameBytes);
}

TEST_F(Ungraind, ProbeListsCamerasAndDisplays)
{
    ASSERT_EQ(run("ungraind --probe >out"), 0) << log();
    EXPECT_THAT(scratch_.read("out"), AllOf(HasSubstr(R"("cameras": [)"), HasSubstr(R"("displays": [)")));
    EXPECT_THAT(log(), Not(HasSubstr("INFO")));
}

} // namespace
} // namespace ungrain::test
