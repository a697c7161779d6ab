// How the programs treat paths that are missing, silent or oddly named.

#include <fmt/core.h>

#include "tests/support/eventually.h"
#include "tests/support/process.h"
#include "tests/tools/fixture.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Paths : public Tool {
protected:
    void configure(const std::string& sinks,
                   const std::string& source = "type: pattern, size: 64x48, fps: 100")
    {
        scratch.write("c.yaml", fmt::format("source: {{{}}}\nchain: []\nsinks: [{}]\n", source, sinks));
    }
    bool status_says(const std::string& text)
    {
        return eventually(
            [&] { return run("ungrainctl status") == 0 && out.find(text) != std::string::npos; });
    }
};

TEST_F(Paths, AMissingFolderStopsNoOtherSink)
{
    configure("{type: file, path: late/a.y4m}, {type: file, path: b.y4m}");
    ASSERT_EQ(run("ungraind -c c.yaml --frames 3"), 0) << err;
    EXPECT_THAT(err, AllOf(HasSubstr("error: cannot create late/a.y4m"), HasSubstr("b.y4m: 3 delivered")));
    EXPECT_THAT(err, HasSubstr("/var/lib/ungrain/NAME for ungrain@NAME"));

    configure("{type: file, path: late/a.y4m}");
    EXPECT_EQ(run("ungraind -c c.yaml --frames 3"), 1) << err;
    Process daemon(scratch, "ungraind -c c.yaml");
    ASSERT_TRUE(status_says("unavailable: cannot create"));
    std::filesystem::create_directory(scratch / "late");
    EXPECT_TRUE(eventually([&] { return !scratch.read("late/a.y4m").empty(); }));
    EXPECT_EQ(daemon.end(SIGTERM), 0);
}

TEST_F(Paths, AReadOnlyDiskStopsNoOtherSink)
{
    if (run("mkdir disk && unshare -rm mount -t tmpfs none disk") != 0)
        GTEST_SKIP() << "cannot mount in a namespace of its own: " << err;
    configure("{type: file, path: disk/a.y4m}, {type: file, path: b.y4m}");
    scratch.write("script", R"(
        mount -t tmpfs -o ro none disk
        ungraind -c c.yaml &
        until test -s b.y4m; do kill -0 $! && sleep 0.02 || exit 1; done
        mount -o remount,rw none disk
        until test -s disk/a.y4m; do sleep 0.02; done
        kill $! && wait $!)");
    ASSERT_EQ(run("timeout 240 unshare -rm sh -e script"), 0) << err;
    EXPECT_THAT(err, AllOf(HasSubstr("Read-only file system"), HasSubstr("writing again")));
}

TEST_F(Paths, TheStatusSaysWhatAFileSourceWaitsFor)
{
    ASSERT_EQ(run("mkfifo from to"), 0);
    configure("{type: file, path: to}", "type: file, path: from");
    Process daemon(scratch, "ungraind -c c.yaml");
    ASSERT_TRUE(status_says("waiting: waiting for data from from"));
    // The writer stays, so that the clip does not end.
    Process writer(scratch, "sh -c 'cat in.y4m && exec sleep 600' >from", "writer.log");
    ASSERT_TRUE(status_says("running: the source is waiting for a reader of to"));
    Process reader(scratch, "cat to >copy", "reader.log");
    EXPECT_TRUE(status_says("running\n"));
    EXPECT_TRUE(eventually([&] { return scratch.read("copy") == make_clip(); }));
}

TEST_F(Paths, ASnapshotGoesToStandardOutput)
{
    scratch.write("in.y4m", make_clip(1));
    configure("", "type: file, path: in.y4m, loop: true, fps: 100");
    Process daemon(scratch, "ungraind -c c.yaml");
    ASSERT_TRUE(status_says("running"));
    ASSERT_EQ(run("ungrainctl snapshot named.png >/dev/null && ungrainctl snapshot - | cat"), 0) << err;
    EXPECT_TRUE(out == scratch.read("named.png"));
    EXPECT_EQ(run("ungrainctl snapshot - >/dev/full"), 1);
}

TEST_F(Paths, ControlCharactersInNamesAreSpeltOutEverywhere)
{
    const auto spelt_out = AllOf(HasSubstr(R"(a\x1b[2J\nb)"), Not(HasSubstr("\x1b")), Not(HasSubstr("2J\n")));
    const std::string name = "'a\x1b[2J\nb'";
    configure(R"({type: file, path: "a\e[2J\nb.y4m"}, {type: file, path: "a\e[2J\nb/c"})");
    Process daemon(scratch, "ungraind -c c.yaml");
    ASSERT_TRUE(status_says("running"));
    for (const std::string command :
         {"ungrainctl status", "ungrainctl snapshot {}.png", "ungrainctl snapshot {}.png",
          "ungrainctl snapshot {}", "ungrainctl record {} --frames 1", "ungrainctl --socket {} status",
          "ungrainctl {}", "ungraind -c {}", "ungrain check {}", "ungrain replay {}/in.y4m -o out.y4m"}) {
        run(fmt::format(fmt::runtime(command), name));
        EXPECT_THAT(out + err, spelt_out) << command;
    }
    ASSERT_EQ(run("ungrainctl status --prometheus"), 0);
    EXPECT_THAT(out, HasSubstr(R"("a\\x1b[2J\nb.y4m")"));
    ASSERT_EQ(daemon.end(SIGTERM), 0);
    EXPECT_THAT(scratch.read("log"), spelt_out);
}

} // namespace
} // namespace ungrain::test
