#include <csignal>

#include <sys/resource.h>

#include "tests/daemon/file_sink_fixture.h"

namespace ungrain::test {
namespace {

/// Stands in for a full disk.
class FileSizeLimit {
public:
    explicit FileSizeLimit(rlim_t bytes)
    {
        getrlimit(RLIMIT_FSIZE, &usual_);
        const rlimit small{bytes, usual_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &small);
    }
    FileSizeLimit(const FileSizeLimit&) = delete;
    FileSizeLimit& operator=(const FileSizeLimit&) = delete;
    ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &usual_); }

private:
    rlimit usual_{};
};

TEST_F(FileSinkAlone, NeverOverwritesAndGivesANewSizeANewFile)
{
    scratch_.write("out.y4m", "yesterday");
    scratch_.write("out-1.y4m", "this morning");
    open("out.y4m", true);
    send("ab");
    sink_->start(kOther);
    send("c");
    EXPECT_EQ(scratch_.read("out.y4m"), "yesterday");
    EXPECT_EQ(scratch_.read("out-1.y4m"), "this morning");
    EXPECT_EQ(scratch_.read("out-2.y4m"), y4m("ab"));
    EXPECT_EQ(scratch_.read("out-3.y4m"), y4m("c", kOther));
}

TEST_F(FileSinkAlone, EachSegmentPlaysByItselfAndNoFrameIsLost)
{
    open("out.y4m", false, {.segment_size = y4m("abc").size()});
    EXPECT_EQ(count_files(), 0);
    send("abcdefg");
    EXPECT_EQ(scratch_.read("out.y4m"), y4m("abc"));
    EXPECT_EQ(scratch_.read("out-1.y4m"), y4m("def"));
    EXPECT_EQ(scratch_.read("out-2.y4m"), y4m("g"));
    EXPECT_EQ(sink_->status().name, scratch_ / "out.y4m");
}

TEST_F(FileSinkAlone, SegmentsGoByTheTimeOfCaptureOrOfTheClip)
{
    const auto start = Clock::now();
    for (const bool lossless : {false, true}) {
        open(lossless ? "clip.y4m" : "live.y4m", lossless, {.segment_time = 0.3});
        send("a", start);
        // The cut is at the frame nearest its time, though jitter makes that one early.
        send("b", start + 249ms);
        send("cd", start + 299ms);
    }
    EXPECT_EQ(scratch_.read("live.y4m"), y4m("ab"));
    EXPECT_EQ(scratch_.read("live-1.y4m"), y4m("cd"));
    EXPECT_EQ(scratch_.read("clip.y4m"), y4m("abc"));
    EXPECT_EQ(scratch_.read("clip-1.y4m"), y4m("d"));
}

TEST_F(FileSinkAlone, MaxSizeAloneKeepsTheNewestFramesAcrossARestart)
{
    for (const char* values : {"abcdefghijklmn", "opqrstuvwxyz"}) {
        open("out.nv12", false, {.max_size = 16 * kFrameBytes});
        send(values);
    }
    EXPECT_EQ(count_files(), 8);
    EXPECT_EQ(scratch_.read("out-5.nv12"), std::string(kFrameBytes, 'k') + std::string(kFrameBytes, 'l'));
    EXPECT_EQ(scratch_.read("out-12.nv12"), std::string(kFrameBytes, 'y') + std::string(kFrameBytes, 'z'));
}

TEST_F(FileSinkAlone, WarnsOnceOfDeletingAnEarlierRunsFilesAndNeverOfItsOwn)
{
    const auto log_of_a_run = [&] {
        testing::internal::CaptureStderr();
        open("out.y4m", true, {.max_size = 8 * kFrameBytes});
        send("abcdefghijklmnopqrstuvwx");
        sink_.reset();
        return testing::internal::GetCapturedStderr();
    };
    EXPECT_THAT(log_of_a_run(), testing::Not(HasSubstr("deleting")));
    const std::string log = log_of_a_run();
    EXPECT_THAT(log,
                HasSubstr("deleting files from before this run, from " + std::string(scratch_ / "out-")));
    EXPECT_EQ(log.find("deleting"), log.rfind("deleting"));
}

TEST_F(FileSinkAlone, WritesBesideALinkAndNotThroughIt)
{
    fs::create_directory(scratch_ / "d");
    scratch_.write("d/old.y4m", "yesterday");
    for (const std::string name : {"old", "dangling"}) {
        fs::create_symlink("d/" + name + ".y4m", scratch_ / (name + ".y4m"));
        open(name + ".y4m", true);
        send("a");
        EXPECT_EQ(scratch_.read(name + "-1.y4m"), y4m("a"));
    }
    EXPECT_EQ(scratch_.read("d/old.y4m"), "yesterday");
    EXPECT_FALSE(fs::exists(scratch_ / "d/dangling.y4m"));
}

TEST_F(FileSinkAlone, FramesQueuedAtTheOldSizeAreWrittenAfterAChange)
{
    open(make_fifo(), true); // The frames stay queued until a reader comes.
    for (const char value : {'a', 'b', 'c'})
        offer(value);
    sink_->start(kOther);
    offer('d');
    const UniqueFd reader = open_reader();
    ASSERT_TRUE(eventually([&] { return all_counted(); }));
    EXPECT_EQ(read_some(reader), y4m("abc"));
}

TEST_F(FileSinkAlone, RefusesLimitsThatCannotBeKept)
{
    EXPECT_THROW(open("out.y4m", false, {.max_size = 3 * kFrameBytes}), ConfigError);
    EXPECT_THROW(open("out.y4m", false, {.segment_size = kFrameBytes}), ConfigError);
    EXPECT_EQ(count_files(), 0);
    EXPECT_THROW(open(make_fifo(), false, {.segment_time = 1}), ConfigError);
}

TEST_F(FileSinkAlone, AFullDiskKeepsWholeFramesAndALiveSinkResumes)
{
    open("out.y4m", false);
    {
        const FileSizeLimit full(y4m("ab").size() + 100);
        send("abc");
    }
    EXPECT_THAT(sink_->status().trouble, HasSubstr("cannot write to"));
    EXPECT_FALSE(sink_->status().failed);
    EXPECT_EQ(scratch_.read("out.y4m"), y4m("ab"));

    ASSERT_TRUE(eventually([&] {
        send("d");
        return sink_->status().delivered == 3;
    }));
    EXPECT_EQ(sink_->status().trouble, "");
    EXPECT_EQ(scratch_.read("out-1.y4m"), y4m("d"));
    EXPECT_EQ(count_files(), 2);
}

TEST_F(FileSinkAlone, AnErrorIsFinalForAClipAndLeavesNoEmptyFile)
{
    open("out.y4m", true);
    {
        const FileSizeLimit full(100);
        send("a");
    }
    send("b");
    EXPECT_TRUE(sink_->status().failed);
    EXPECT_EQ(sink_->status().unavailable, 2);
    EXPECT_EQ(count_files(), 0);
}

TEST_F(FileSinkAlone, GoesOnInANewFileWhenItsOwnIsDeleted)
{
    open("out.y4m", false);
    send("a");
    fs::remove(scratch_ / "out.y4m");
    send("b");
    EXPECT_EQ(scratch_.read("out-1.y4m"), y4m("b"));
}

TEST_F(FileSinkAlone, ALiveSinkStartsOnceItsFolderIsThere)
{
    EXPECT_THROW(open("disk/out", true), Error);
    for (const bool fifo : {false, true}) {
        open("disk/out", false);
        send("a");
        EXPECT_THAT(sink_->status().trouble, HasSubstr("cannot create"));
        EXPECT_FALSE(sink_->status().failed);

        fs::create_directory(scratch_ / "ready");
        UniqueFd reader;
        if (fifo) {
            make_fifo();
            reader = open_reader();
            fs::rename(scratch_ / "fifo", scratch_ / "ready/out");
        }
        fs::rename(scratch_ / "ready", scratch_ / "disk");
        ASSERT_TRUE(eventually([&] {
            send("b");
            return sink_->status().delivered == 1;
        }));
        EXPECT_EQ(fifo ? read_some(reader) : scratch_.read("disk/out"), y4m("b"));
        fs::remove_all(scratch_ / "disk");
    }
}

TEST_F(FileSinkAlone, RealTimeFillsGapsSkipsEarlyFramesAndIgnoresJitter)
{
    open("out.y4m", false, {.segment_time = 0.6}, Timing::RealTime);
    const auto start = Clock::now();
    char value = 'a';
    for (const auto time : {0ms, 160ms, 170ms, 700ms, 710ms, 800ms, 60'000ms, 60'200ms}) {
        send({&value, 1}, start + time);
        ++value;
    }
    EXPECT_EQ(scratch_.read("out.y4m"), y4m("abcccc"));
    EXPECT_EQ(scratch_.read("out-1.y4m"), y4m("cdfggh"));
    EXPECT_EQ(sink_->status().repeated, 5);
    EXPECT_EQ(sink_->status().too_slow, 1);
}

TEST_F(FileSinkAlone, MeasuresARateThatTheCameraDoesNotState)
{
    open("out.y4m", false);
    sink_->start({.size = kFormat.size});
    const auto start = Clock::now();
    for (const auto time : {0ms, 900ms, 968ms, 1032ms, 1100ms, 1166ms, 1234ms, 1301ms, 1366ms})
        offer('a', start + time);
    ASSERT_TRUE(eventually([&] { return all_counted(); }));
    EXPECT_EQ(scratch_.read("out.y4m"), y4m("aaaaaaaaa", {.size = kFormat.size, .rate = Ratio{15, 1}}));
}

TEST_F(FileSinkAlone, ReportsItsHopAndTheTimeSinceCapture)
{
    open("out.y4m", false);
    EXPECT_NE(sink_->status().hop.route, "");
    EXPECT_FALSE(sink_->status().latency);
    send("a", Clock::now() - 1h);
    EXPECT_NEAR(sink_->status().latency.value_or(Percentiles{}).median_ms, to_ms(1h + 5min), to_ms(5min));
}

TEST(Outage, BacksOffAndIsNewsOnlyAtItsEnds)
{
    Outage outage;
    Clock::time_point now{1h};
    EXPECT_FALSE(outage.succeed(now));
    EXPECT_TRUE(outage.fail(now));
    now += 1s;
    EXPECT_TRUE(outage.succeed(now));

    EXPECT_TRUE(outage.fail(now));
    for (const auto delay : {2s, 4s, 8s, 16s, 30s, 30s}) {
        EXPECT_TRUE(outage.waiting(now + delay - 1ms));
        EXPECT_FALSE(outage.waiting(now += delay));
        EXPECT_FALSE(outage.succeed(now));
        EXPECT_FALSE(outage.fail(now));
    }
    EXPECT_FALSE(outage.succeed(now += 30s));
    EXPECT_TRUE(outage.succeed(now += Outage::kSteady));
    EXPECT_TRUE(outage.fail(now));
    EXPECT_FALSE(outage.waiting(now + 1s));
}

/// Runs a script in the folder, with the project's programs on its path. Its output goes to "log".
int run_script(const Scratch& folder, const std::string& script, const std::string& launcher = "")
{
    folder.write("script", "until_true() { until eval \"$1\"; do sleep 0.02; done; }\n" + script);
    return std::system(fmt::format("cd '{}' && PATH='{}':$PATH XDG_STATE_HOME=$PWD RUNTIME_DIRECTORY=$PWD "
                                   "timeout 240 {} sh -eu script >log 2>&1",
                                   folder / "", UNGRAIN_BIN_DIR, launcher)
                           .c_str());
}

TEST(FileSinkInTheDaemon, AfterAKillEveryWholeFrameReplaysAndARestartOverwritesNothing)
{
    const Scratch folder;
    folder.write("c.yaml", "{source: {type: pattern, size: 64x48, fps: 200}, chain: [],"
                           " sinks: [{type: file, path: out.y4m, segment_size: 50K}]}");
    ASSERT_EQ(run_script(folder, R"sh(
        ungraind -c c.yaml &
        until_true 'test -e out-3.y4m'
        kill -9 $! && ! wait $!
        cksum out*.y4m >before
        # A kill seldom lands within a write, so one segment is given the end that it would leave.
        head -c -100 out-1.y4m >cut.y4m
        for name in out out-1 out-2 cut; do ungrain replay $name.y4m -c c.yaml -o $name.i420; done
        names=$(echo out*.y4m)
        ungraind -c c.yaml --frames 3
        cksum $names | cmp before)sh"),
              0)
        << folder.read("log");
    for (const std::string name : {"out", "out-1", "out-2", "cut"}) {
        constexpr size_t kBytes = 64 * 48 * 3 / 2;
        const std::string clip = folder.read(name + ".y4m");
        std::string frames;
        for (size_t at = clip.find('\n') + 1 + 6; at + kBytes <= clip.size(); at += 6 + kBytes)
            frames += clip.substr(at, kBytes);
        EXPECT_TRUE(folder.read(name + ".i420") == frames) << name;
    }
}

TEST(FileSinkInTheDaemon, WaitsQuietlyForRoomOnAFileSystemThatIsReallyFull)
{
    const Scratch folder;
    if (run_script(folder, "mkdir disk && mount -t tmpfs none disk", "unshare -rm") != 0)
        GTEST_SKIP() << "cannot mount in a namespace of its own: " << folder.read("log");
    folder.write("c.yaml", "{source: {type: pattern, size: 64x48, fps: 50}, chain: [], sinks: [{type: file,"
                           " path: disk/out.nv12, max_size: 1G}, {type: file, path: other.nv12}]}");
    ASSERT_EQ(run_script(folder, R"sh(
        mount -t tmpfs -o size=16m none disk
        fallocate -l $((16 * 1024 - 12))K disk/ballast
        ungraind -c c.yaml 2>said &
        trap 'cat said' EXIT
        until_true 'grep -qs "No space left" said'
        # Too little to be worth a file. The other sink goes on, through two looks for room.
        truncate -s -40K disk/ballast
        until_true 'test -e other.nv12'
        goal=$(($(wc -c <other.nv12) + 120 * 4608))
        until_true 'test $(wc -c <other.nv12) -gt $goal'
        ls disk >while-full
        rm disk/ballast
        until_true 'grep -q "writing again, to disk/out-1.nv12" said'
        kill $! && wait $!
        cp disk/out.nv12 .)sh",
                         "unshare -rm"),
              0)
        << folder.read("log");
    EXPECT_EQ(folder.read("while-full"), "ballast\nout.nv12\n");
    EXPECT_EQ(folder.read("out.nv12").size(), 2 * 4608);
    const std::string said = folder.read("said");
    EXPECT_THAT(said, HasSubstr("will be full before max_size"));
    EXPECT_THAT(said, HasSubstr("No space left"));
    EXPECT_EQ(said.find("No space left"), said.rfind("No space left")) << said;
}

} // namespace
} // namespace ungrain::test
