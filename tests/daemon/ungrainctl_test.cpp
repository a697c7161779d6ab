#include <future>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/fsuid.h>
#include <sys/wait.h>

#include "tests/daemon/control_fixture.h"
#include "tools/ungrainctl/commands.h"

namespace ungrain::test {
namespace {

using ctl::Json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Ungrainctl : public ControlFixture {
protected:
    /// Runs `work` on another thread, while this one serves.
    template <class Work>
    auto while_serving(Work work)
    {
        auto result = std::async(std::launch::async, work);
        EXPECT_TRUE(
            until([&] { return result.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }));
        return result.get();
    }

    int run(const std::string& arguments, const std::string& launcher = "")
    {
        const std::string line = fmt::format("cd '{}' && {} '{}/ungrainctl' >out 2>err {}", scratch_ / "",
                                             launcher, UNGRAIN_BIN_DIR, arguments);
        const int status = while_serving([&] { return std::system(line.c_str()); });
        out_ = scratch_.read("out");
        err_ = scratch_.read("err");
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

    std::string out_;
    std::string err_;
};

TEST_F(Ungrainctl, ShowsTheStatusToPeople)
{
    ASSERT_EQ(run("status"), 0) << err_;
    EXPECT_EQ(out_, R"(state       running
uptime      1 d 2:03:04
config      /etc/ungrain.yaml
source      imx219
  format    1920x1080 yuyv at 30 fps, bt709, full range
  copies    0, dma-buf (imported)
  restarts  2
  damaged   11 frames
device      Mali (rusticl, driver 25.0)
  schedule  mobile
frames      5000000000 processed, now 30.0 fps
  dropped   3 at the source, 4 while the chain was busy
time        12.50 ms a frame
  temporal  7.25 ms
  dct       4.50 ms
noise       sigma 4.50 in luma and 2.50 in chroma, in code values at mid-grey
sink        display
  state     ok
  copies    1, copy (separate memory)
  frames    900 delivered
  dropped   5 while it was behind, 6 while it was unavailable
  latency   median 31.5 ms, 99th percentile 48.0 ms
sink        out.y4m
  state     unavailable: the disk is full
  frames    800 delivered
  dropped   7 while it was behind, 8 while it was unavailable
preview     split
recordings  1
)");
}

TEST_F(Ungrainctl, TheJsonKeepsItsFields)
{
    ASSERT_EQ(run("status --json"), 0) << err_;
    EXPECT_EQ(Json::parse(out_), Json::parse(R"({"version": ")" UNGRAIN_VERSION R"(",
        "state": "running", "detail": null, "uptime_s": 93784.5,
        "source": {"name": "imx219", "restarts": 2, "damaged_frames": 11,
            "format": {"width": 1920, "height": 1080, "pixel_format": "yuyv", "matrix": "bt709",
                "range": "full", "nominal_fps": 30},
            "hop": {"route": "dma-buf", "copies": 0, "reason": "imported"}},
        "device": {"name": "Mali", "platform": "rusticl", "driver": "25.0", "schedule": "mobile"},
        "processed_frames": 5000000000, "dropped_frames": {"missed": 3, "superseded": 4},
        "fps": 29.97, "frame_time_ms": 12.5,
        "stages": [{"id": "temporal", "time_ms": 7.25}, {"id": "dct", "time_ms": 4.5}],
        "noise": {"luma": {"sigma_codes": 4.5, "sigma_codes_by_level": [1, 2, 3, 4, 5, 6, 7, 8]},
            "chroma": {"sigma_codes": 2.5, "sigma_codes_by_level": [2, 2, 2, 2, 3, 3, 3, 3]}},
        "sinks": [
            {"name": "display", "state": "ok", "detail": null,
             "hop": {"route": "copy", "copies": 1, "reason": "separate memory"},
             "encoder": null, "clients": null,
             "delivered_frames": 900, "repeated_frames": 0, "thinned_frames": 0,
             "dropped_frames": {"too_slow": 5, "unavailable": 6},
             "latency": {"median_ms": 31.5, "p99_ms": 48}},
            {"name": "out.y4m", "state": "unavailable", "detail": "the disk is full", "hop": null,
             "encoder": null, "clients": null,
             "delivered_frames": 800, "repeated_frames": 0, "thinned_frames": 0,
             "dropped_frames": {"too_slow": 7, "unavailable": 8}, "latency": null}],
        "preview": "split", "recordings": 1,
        "config_file": "/etc/ungrain.yaml", "config": "chain:\n  - dct: {luma: 6}\n"})"));
}

TEST_F(Ungrainctl, MetricsAreInBaseUnits)
{
    ASSERT_EQ(run("status --prometheus"), 0) << err_;
    for (const char* sample : {
             "processed_frames_total 5000000000",
             "source_damaged_frames_total 11",
             R"(dropped_frames_total{cause="superseded"} 4)",
             R"(state{state="running"} 1)",
             R"(state{state="waiting"} 0)",
             "frame_time_seconds 0.0125",
             R"(stage_time_seconds{stage="dct"} 0.0045)",
             R"(noise_sigma_codes{plane="chroma"} 2.5)",
             R"(sink_latency_p99_seconds{index="0",sink="display"} 0.048)",
             R"(sink_dropped_frames_total{index="1",sink="out.y4m",cause="too_slow"} 7)",
         })
        EXPECT_THAT(out_, HasSubstr(fmt::format("\nungrain_{}\n", sample)));

    ASSERT_EQ(run("status --json"), 0) << err_;
    EXPECT_THAT(ctl::status_for_prometheus(Json::parse(out_), "door"),
                AllOf(HasSubstr("\nungrain_recordings{camera=\"door\"} 1\n"),
                      HasSubstr("\nungrain_state{camera=\"door\",state=\"running\"} 1\n")));
}

TEST_F(Ungrainctl, MetricsAreWellFormedWhateverTheNames)
{
    commands_.current.sinks[0].name = commands_.current.sinks[1].name = "a\"b\\c\nd\xff";
    commands_.current.stages = {{"copy", 1}, {"copy", 2}};
    commands_.current.fps = std::numeric_limits<double>::quiet_NaN();
    ASSERT_EQ(run("status --prometheus"), 0) << err_;
    EXPECT_THAT(out_, HasSubstr("sink=\"a\\\"b\\\\c\\nd\uFFFD\""));

    std::set<std::string> seen;
    std::string family;
    std::istringstream lines(out_);
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("# HELP ")) {
            family = line.substr(7, line.find(' ', 7) - 7);
            EXPECT_TRUE(seen.insert("# " + family).second) << line;
            std::getline(lines, line);
            EXPECT_EQ(line, "# TYPE " + family + (family.ends_with("_total") ? " counter" : " gauge"));
            continue;
        }
        EXPECT_THAT(line,
                    testing::MatchesRegex(family + R"((\{([a-z]+="([^"\\]|\\["n\\])*",?)+\})? [0-9.e+-]+)"));
        EXPECT_TRUE(seen.insert(line.substr(0, line.rfind(' '))).second) << line;
    }
}

TEST_F(Ungrainctl, TheManualNamesEveryFieldAndMetric)
{
    std::ostringstream manual;
    manual << std::ifstream(UNGRAIN_SOURCE_DIR "/docs/control.md").rdbuf();
    const auto expect_named = [text = manual.str()](const std::string& name) {
        EXPECT_NE(text.find(name + "`"), std::string::npos) << name;
    };
    ASSERT_EQ(run("status --json"), 0) << err_;
    const Json fields = Json::parse(out_).flatten();
    for (const auto& field : fields.items())
        if (const std::string name = field.key().substr(field.key().rfind('/') + 1); name.size() > 1)
            expect_named(name);
    ASSERT_EQ(run("status --prometheus"), 0) << err_;
    std::istringstream words(out_);
    for (std::string word; words >> word;)
        if (word == "TYPE" && words >> word)
            expect_named(word);
}

TEST_F(Ungrainctl, ShowsADaemonThatHasOnlyJustStarted)
{
    commands_.current = {.detail = "a\x1b[2J\nb", .sinks = {{.failed = true}}};
    for (const char* form : {"status --json", "status --prometheus", "status"})
        EXPECT_EQ(run(form), 0) << err_;
    EXPECT_THAT(out_,
                AllOf(HasSubstr("starting: a\\x1b[2J\\nb\n"), HasSubstr("failed"), Not(HasSubstr("null"))));
}

TEST_F(Ungrainctl, PassesChangesOnAndPrintsTheConfiguration)
{
    for (const char* command : {"set dct.luma=6 'chain=[a, \"b\"]'", "reload", "preview split"}) {
        EXPECT_EQ(run(command), 0) << err_;
        EXPECT_EQ(out_ + err_, "");
    }
    EXPECT_THAT(commands_.calls, ElementsAre("set|dct.luma=6|chain=[a, \"b\"]", "reload", "preview|split"));
    ASSERT_EQ(run("config"), 0) << err_;
    EXPECT_EQ(out_, commands_.current.config);
    EXPECT_EQ(run("config >/dev/full"), 1);
    EXPECT_THAT(err_, HasSubstr("No space left"));
}

TEST_F(Ungrainctl, ExitsByTheKindOfError)
{
    const std::pair<std::exception_ptr, int> cases[] = {{std::make_exception_ptr(UsageError("why")), 64},
                                                        {std::make_exception_ptr(ConfigError("why")), 78},
                                                        {std::make_exception_ptr(Error("why")), 1}};
    for (const auto& [error, status] : cases) {
        commands_.outcome = error;
        EXPECT_EQ(run("reload"), status);
        EXPECT_EQ(err_, "ungrainctl: why\n");
    }
}

TEST_F(Ungrainctl, RefusesBadUsage)
{
    const std::string long_path = "status --socket " + std::string(108, 'x');
    const std::string long_setting = "set a=" + std::string(70000, 'x');
    for (const char* arguments :
         {"", "dance", "set", "set a=\xff", "preview", "preview sideways", "status --json --prometheus",
          "status --socket ''", "status --instance ''", "status --instance a/b", "status --timeout 0",
          "--socket control status --instance a/b", long_path.c_str(), long_setting.c_str()}) {
        EXPECT_EQ(run(arguments), 64) << std::string(arguments).substr(0, 80);
        EXPECT_THAT(err_, testing::StartsWith("ungrainctl: "));
    }
    EXPECT_THAT(commands_.calls, testing::IsEmpty());
}

TEST_F(Ungrainctl, TakesTheSocketBeforeOrAfterTheCommand)
{
    FakeCommands other;
    const ControlServer server(loop_, other, scratch_ / "other");
    for (const char* arguments :
         {"--socket other set a=1", "set --socket other a=2", "set a=3 --socket other"})
        EXPECT_EQ(run(arguments), 0) << err_;
    EXPECT_THAT(other.calls, ElementsAre("set|a=1", "set|a=2", "set|a=3"));
}

TEST_F(Ungrainctl, FindsAnInstanceByItsNameAndListsThoseThatExist)
{
    // In a namespace of its own, a scratch folder stands in for /run.
    const std::string launcher = R"(unshare -rm sh -c 'mount --bind run /run && exec "$@"' sh)";
    std::filesystem::create_directories(scratch_ / "run/ungrain");
    if (run("--version", launcher) != 0)
        GTEST_SKIP() << "cannot mount in a namespace of its own: " << err_;
    FakeCommands door;
    const ControlServer server(loop_, door, scratch_ / "run/ungrain/door/control");

    EXPECT_EQ(run("--instance door reload", launcher), 0) << err_;
    EXPECT_THAT(door.calls, ElementsAre("reload"));
    EXPECT_EQ(run("status --prometheus --instance door", launcher), 0) << err_;
    EXPECT_THAT(out_, HasSubstr(R"(ungrain_recordings{camera="door"})"));

    EXPECT_EQ(run("reload --instance yard", launcher), 1);
    EXPECT_THAT(err_, AllOf(HasSubstr("systemctl status ungrain@yard"), HasSubstr("for --instance: door\n")));
    EXPECT_THAT(commands_.calls, testing::IsEmpty()) << "the default daemon was steered";
}

TEST_F(Ungrainctl, SaysWhyItCannotConnect)
{
    EXPECT_EQ(run("status --socket absent"), 1);
    EXPECT_THAT(err_, HasSubstr("no daemon listens on absent. Is ungraind running"));

    chmod(path_.c_str(), 0);
    while_serving([&] {
        // Root has every permission, so this thread gives that up.
        const int user = setfsuid(65534);
        EXPECT_THAT([&] { ctl::Connection({.socket = path_}); },
                    testing::ThrowsMessage<Error>(HasSubstr("usermod -aG ungrain")));
        setfsuid(user);
    });
}

TEST_F(Ungrainctl, GivesUpOnASilentDaemon)
{
    commands_.defer = true;
    for (const char* arguments : {"reload --timeout 1", "--timeout 1 reload"}) {
        EXPECT_EQ(run(arguments), 1);
        EXPECT_THAT(err_, HasSubstr("has not answered in 1 s"));
    }
}

TEST_F(Ungrainctl, EveryHelpHasAnExample)
{
    for (const std::string command : {"", "status", "set", "reload", "preview", "config"}) {
        EXPECT_EQ(run(command + " --help"), 0) << err_;
        EXPECT_THAT(out_, AllOf(HasSubstr("Example"), HasSubstr("\n  ungrainctl " + command)));
    }
}

TEST_F(Ungrainctl, AConnectionReadsLinesAndBytesInTurn)
{
    const std::string payload = std::string(5000, '\n') + "end";
    commands_.on_tap = [&] {
        const std::string stream = "{\"ok\":true,\"size\":7}\n" + payload + "line\ncut";
        EXPECT_EQ(write(commands_.tapped.get(), stream.data(), stream.size()), std::ssize(stream));
        commands_.tapped.reset();
    };
    while_serving([&] {
        ctl::Connection connection({.socket = path_});
        EXPECT_EQ(connection.request({{"request", "snapshot"}}).at("size"), 7);
        std::vector<uint8_t> bytes(payload.size());
        EXPECT_TRUE(connection.read(bytes));
        EXPECT_TRUE(std::string(bytes.begin(), bytes.end()) == payload);
        EXPECT_EQ(connection.read_line(), "line");
        EXPECT_EQ(connection.read_line(), std::nullopt);
        EXPECT_FALSE(connection.read(bytes));
    });
}

} // namespace
} // namespace ungrain::test
