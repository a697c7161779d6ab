#include <csignal>
#include <set>
#include <thread>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "media/recording/reader.h"
#include "tests/support/eventually.h"
#include "tests/support/process.h"
#include "tests/tools/fixture.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
namespace fs = std::filesystem;

constexpr size_t kBytes = 64 * 48 * 3 / 2;

class Record : public Tool {
protected:
    void configure(const std::string& chain,
                   const std::string& source = "type: pattern, size: 64x48, fps: 200")
    {
        scratch.write("c.yaml", fmt::format("source: {{{}}}\nchain: {}\ncontrol: {{socket: '{}'}}\n"
                                            "sinks: [{{type: file, path: live.nv12}}]\n",
                                            source, chain, scratch.path("socket")));
    }

    void start()
    {
        daemon.emplace(scratch, "ungraind -c c.yaml", "daemon.log");
        await_frames("live.nv12", 10);
    }

    int ctl(const std::string& arguments) { return run("ungrainctl --socket socket " + arguments); }

    size_t frames_in(const std::string& name) const
    {
        std::error_code error;
        const size_t size = fs::file_size(scratch.path(name), error);
        return error ? 0 : size / kBytes;
    }

    /// Waits for so many more.
    void await_frames(const std::string& name, size_t more) const
    {
        const size_t wanted = frames_in(name) + more;
        if (!eventually([&] { return frames_in(name) >= wanted; }))
            throw std::runtime_error("no frames come to " + name + "\n" + scratch.read("daemon.log"));
    }

    /// How many of the first `count` frames of one file are nowhere in another.
    size_t frames_missing(const std::string& name, size_t count, const std::string& other) const
    {
        const std::string ours = scratch.read(name);
        const std::string theirs = scratch.read(other);
        std::set<std::string_view> known;
        for (size_t at = 0; at < theirs.size(); at += kBytes)
            known.insert(std::string_view(theirs).substr(at, kBytes));
        size_t missing = 0;
        for (size_t i = 0; i < count; ++i)
            missing += known.contains(std::string_view(ours).substr(i * kBytes, kBytes)) ? 0 : 1;
        return missing;
    }

    std::optional<Process> daemon;
};

TEST_F(Record, AReplayEqualsTheLiveRunThroughDropsAndChanges)
{
    const std::string first = "[temporal, {edge: {threshold: 3 sigma}}]";
    const std::string second = "[{bilateral: {luma: 1 sigma}}, temporal]";
    const std::string source = "type: pattern, size: 64x48, fps: 1000";
    // With its kernels in the driver's cache, the reload is over before the files grow large.
    configure(second, source);
    ASSERT_EQ(run("ungraind -c c.yaml --frames 1 && rm live.nv12"), 0) << err;
    configure(first, source);
    start();

    Process recorder(scratch, "ungrainctl --socket socket record r >summary", "record.log");
    await_frames("r.nv12", 8);
    daemon->signal(SIGSTOP);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    daemon->signal(SIGCONT);
    configure(second, source);
    const auto last_chain_line = [&] { return scratch.read("r.jsonl").rfind(R"("type":"chain")"); };
    for (const char* change : {"set temporal.frames=5.3 edge.gain=0.9", "preview split", "preview off",
                               "set temporal.luma=0 temporal.chroma=0", "set temporal.luma=7", "reload",
                               "set noise=4", "set noise=auto"}) {
        const size_t before = last_chain_line();
        ASSERT_EQ(ctl(change), 0) << change << ": " << err;
        do
            await_frames("r.nv12", 8);
        while (last_chain_line() == before && frames_in("r.nv12") < 100'000);
    }
    ASSERT_EQ(recorder.end(SIGINT), 0) << scratch.read("record.log");
    await_frames("live.nv12", 20);
    ASSERT_EQ(ctl("status --json"), 0) << err;
    const auto sink = nlohmann::json::parse(out).at("sinks").at(0);
    ASSERT_EQ(daemon->end(SIGTERM), 0);

    recording::Reader reader(scratch.path("r.jsonl"));
    const uint64_t first_sequence = reader.info().sequence;
    std::set<std::shared_ptr<const recording::ChainState>> chains;
    for (std::vector<uint8_t> frame(kBytes); reader.read(frame);)
        chains.insert(reader.chain());
    EXPECT_GE(first_sequence, 10U);
    EXPECT_GT(reader.info().sequence - first_sequence, reader.frame_count() + reader.lost());
    EXPECT_GE(chains.size(), reader.lost() > 0 ? 1U : 9U);

    // Only a starved machine makes the recorder or the sink lose frames.
    const size_t promised = reader.lost() > 0 ? reader.frames_before_loss() : reader.frame_count();
    ASSERT_EQ(run("ungrain replay r.jsonl -o replay.nv12"), 0) << err;
    EXPECT_EQ(err.empty(), reader.lost() == 0) << err;
    EXPECT_EQ(frames_in("replay.nv12"), reader.frame_count());
    EXPECT_LE(frames_missing("replay.nv12", promised, "live.nv12"), sink.at("dropped_frames").at("too_slow"));
}

TEST_F(Record, HasTheLengthAskedForAndNeverOverwrites)
{
    configure("[]", "type: file, path: in.y4m, loop: true, fps: 100");
    ASSERT_EQ(run("ungrain pattern --size 64x48 --frames 7 -o in.y4m"), 0) << err;
    start();
    ASSERT_EQ(ctl("record r --frames 5"), 0) << err;
    EXPECT_EQ(out, "wrote 5 frames of 64x48 to r.nv12 and r.jsonl\n");
    ASSERT_EQ(ctl("record r.jsonl --duration 0.1 --segment-time 40ms"), 0) << err;
    EXPECT_EQ(out, "wrote 10 frames of 64x48 to 3 segments, from r-1.jsonl to r-3.jsonl\n");
    EXPECT_THAT(err, HasSubstr("this recording is r-1.jsonl"));
    EXPECT_EQ(frames_in("r.nv12"), 5U);
    ASSERT_EQ(ctl("record ring --frames 30 --segment-size 12K --max-size 40K"), 0) << err;
    EXPECT_THAT(out, AllOf(HasSubstr("15 segments"), HasSubstr("the oldest are gone")));
    EXPECT_THAT(err, Not(HasSubstr("earlier recordings")));
    for (const auto& [size, deletes] : {std::pair{"1M", false}, {"20K", true}}) {
        ASSERT_EQ(ctl(std::string("record ring --frames 2 --max-size ") + size), 0) << err;
        EXPECT_EQ(err.find("deleting earlier recordings of that name, from ring-") != std::string::npos,
                  deletes)
            << err;
    }

    ASSERT_EQ(run("ungrain replay r-1.nv12 -o all.nv12"), 0) << err;
    EXPECT_EQ(frames_missing("all.nv12", 10, "live.nv12"), 0U);
    ASSERT_EQ(run("ungrain replay r-2.nv12 -o rest.nv12"), 0) << err;
    EXPECT_THAT(err, HasSubstr("segment 2"));
    EXPECT_EQ(frames_in("rest.nv12"), 6U);
}

TEST_F(Record, MistakesShowBeforeTheDaemonIsAskedAndLeaveNoFile)
{
    const std::tuple<const char*, int, const char*> cases[] = {
        {"record absent/r", 1, "cannot create absent/r.nv12"},
        {"snapshot absent/r.png", 1, "cannot create absent/r.png"},
        {"record ./", 64, "no name"},
        {"record r --duration 0", 64, "--duration must be"},
        {"record r --max-size big", 64, "--max-size must be"},
        {"record r --max-size 1M --segment-size 1M", 64, "half"},
        {"snapshot r.jpg", 64, ".png"},
        {"record r", 1, "no daemon"},
        {"snapshot r.png", 1, "no daemon"},
    };
    for (const auto& [arguments, status, message] : cases) {
        EXPECT_EQ(ctl(arguments), status) << arguments;
        EXPECT_THAT(err, HasSubstr(message));
    }
    EXPECT_NE(run("ls r.*"), 0) << out;
}

TEST_F(Record, WholeFramesSurviveAFullDiskAndTheDeathOfEitherProgram)
{
    configure("[]");
    start();
    EXPECT_EQ(run("ulimit -f 64 && ungrainctl --socket socket record full"), 1);
    EXPECT_THAT(err, HasSubstr("keeps the whole frames"));
    EXPECT_EQ(scratch.read("full.nv12").size() % kBytes, 0U);

    Process killed(scratch, "ungrainctl --socket socket record killed", "record.log");
    await_frames("killed.nv12", 5);
    killed.end(SIGKILL);
    await_frames("live.nv12", 20);

    Process orphan(scratch, "ungrainctl --socket socket record orphan", "record.log");
    await_frames("orphan.nv12", 5);
    daemon->end(SIGKILL);
    EXPECT_EQ(orphan.wait(), 1);
    EXPECT_THAT(scratch.read("record.log"), AllOf(HasSubstr("ended early"), HasSubstr("wrote ")));

    for (const std::string name : {"full", "killed", "orphan"}) {
        ASSERT_EQ(run("ungrain replay " + name + ".jsonl -o out.nv12"), 0) << err;
        EXPECT_TRUE(scratch.read("out.nv12") ==
                    scratch.read(name + ".nv12").substr(0, frames_in(name + ".nv12") * kBytes));
    }
}

TEST_F(Record, ASnapshotIsTheFrameBeforeOrAfterTheChainInItsColours)
{
    scratch.write("in.y4m", "YUV4MPEG2 W64 H48 F100:1 XCOLORRANGE=FULL XMATRIX=BT709\nFRAME\n" +
                                random_bytes(kBytes, 1));
    configure("[edge: {threshold: 60}]", "type: file, path: in.y4m, loop: true, fps: 100");
    start();
    ASSERT_EQ(ctl("snapshot s.png"), 0) << err;
    ASSERT_EQ(ctl("snapshot s.png --input"), 0) << err;
    EXPECT_EQ(out, "wrote a picture of 64x48 to s-1.png\n");
    ASSERT_EQ(run("ungrain replay in.y4m -c c.yaml -o after.png && "
                  "ungrain replay in.y4m -c copy.yaml -o before.png"),
              0)
        << err;
    EXPECT_TRUE(scratch.read("s.png") == scratch.read("after.png"));
    EXPECT_TRUE(scratch.read("s-1.png") == scratch.read("before.png"));
    EXPECT_FALSE(scratch.read("s.png") == scratch.read("s-1.png"));
}

TEST_F(Record, TheFileSourcePlaysARecordingWithItsMetadata)
{
    const std::string data = UNGRAIN_SOURCE_DIR "/tests/data/recording-v1";
    ASSERT_EQ(run(fmt::format(
                  R"(cp '{0}.nv12' r.nv12 && sed '/"frame"/s/}}/,"gain":8}}/' '{0}.jsonl' >r.jsonl)", data)),
              0);
    configure("[{edge: {gain: {by_gain: {1: 0, 8: 1}}}}]", "type: file, path: r.nv12");
    ASSERT_EQ(run("ungraind -c c.yaml && ungrain replay r.jsonl -c c.yaml -o replay.nv12"), 0) << err;
    EXPECT_THAT(err, Not(HasSubstr("no gain")));
    EXPECT_TRUE(scratch.read("live.nv12") == scratch.read("replay.nv12"));
    EXPECT_FALSE(scratch.read("live.nv12") == scratch.read("r.nv12"));
}

} // namespace
} // namespace ungrain::test
