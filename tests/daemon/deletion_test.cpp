// What max_size must leave alone, across the programs.

#include <fmt/core.h>

#include "tests/support/eventually.h"
#include "tests/support/process.h"
#include "tests/tools/fixture.h"

namespace ungrain::test {
namespace {

namespace fs = std::filesystem;

const std::string kDaemon = "ungraind --set control.socket=socket --set 'chain=[]' ";
const std::string kPattern = "--set 'source={type: pattern, size: 34x18, fps: 200}' ";
const std::string kRecord = "ungrainctl --socket socket record ";

class Deletion : public Tool {
protected:
    static std::string ring(const std::string& path)
    {
        return fmt::format("--set 'sinks=[{{type: file, path: {}, max_size: 8K}}]' ", path);
    }
    static std::string loop(const std::string& keys)
    {
        return fmt::format("--set 'source={{type: file, loop: true, {}}}' ", keys);
    }
    bool exists(const std::string& name) const { return fs::exists(scratch / name); }
    void start(const std::string& arguments)
    {
        daemon.emplace(scratch, kDaemon + arguments);
        ASSERT_TRUE(eventually([&] { return scratch.read("log").find("processing") != std::string::npos; }));
    }
    void copy_recording()
    {
        ASSERT_EQ(run("cp '" UNGRAIN_SOURCE_DIR "'/tests/data/segments-v1* . && chmod u+w seg*"), 0);
    }

    std::optional<Process> daemon;
};

TEST_F(Deletion, SparesTheClipUnderAnyName)
{
    const std::pair<const char*, const char*> cases[] = {{"true", "o.y4m"},
                                                         {"ln -s . here", "here/o.y4m"},
                                                         {"ln -s o.y4m soft", "soft"},
                                                         {"mkdir far && ln o.y4m far/hard", "far/hard"},
                                                         {"true", "\"-\""}};
    for (const auto& [link, path] : cases) {
        ASSERT_EQ(run(fmt::format("rm -rf far o*.y4m && cp in.y4m o.y4m && cp in.y4m o-1.y4m && {} && {}{}{}"
                                  "--frames 30 <{}",
                                  link, kDaemon, loop(std::string("path: ") + path), ring("o.y4m"),
                                  path[0] == '"' ? "o.y4m" : "/dev/null")),
                  0)
            << err;
        EXPECT_TRUE(scratch.read("o.y4m") == make_clip()) << path;
        EXPECT_FALSE(exists("o-1.y4m")) << path;
    }
}

TEST_F(Deletion, SparesAFolderOfFrames)
{
    fs::create_directory(scratch / "f");
    for (const char* name : {"f/o-1.i420", "f/o-2.i420"})
        scratch.write(name, random_bytes(kFrameBytes, 1));
    ASSERT_EQ(run(kDaemon + loop("path: f, size: 33x19") + ring("f/o.i420") + "--frames 30"), 0) << err;
    EXPECT_TRUE(exists("f/o-1.i420") && exists("f/o-2.i420"));
    EXPECT_FALSE(exists("f/o-3.i420"));
}

TEST_F(Deletion, SparesTheConfigurationAndTheNoiseProfile)
{
    scratch.write("o.yaml", "noise: o-1.yaml");
    scratch.write("o-1.yaml", read_file(UNGRAIN_SOURCE_DIR "/tests/data/noise-profile-v1.yaml"));
    ASSERT_EQ(run(kDaemon + "-c o.yaml " + loop("path: in.y4m") + ring("o.yaml") + "--frames 30"), 0) << err;
    EXPECT_TRUE(exists("o.yaml") && exists("o-1.yaml"));
    EXPECT_FALSE(exists("o-2.yaml"));
}

TEST_F(Deletion, ARecorderSparesEverySegmentThatTheDaemonPlays)
{
    copy_recording();
    start(loop("path: segments-v1.jsonl, fps: 500") + "--set 'sinks=[]'");
    ASSERT_EQ(run(kRecord + "segments-v1 --frames 60 --max-size 4K"), 0) << err;
    for (const char* name :
         {"segments-v1.jsonl", "segments-v1.nv12", "segments-v1-1.jsonl", "segments-v1-1.nv12"})
        EXPECT_TRUE(exists(name)) << name;
    EXPECT_FALSE(exists("segments-v1-2.nv12"));
}

TEST_F(Deletion, ASinkAndARecorderOfOneNameSpareEachOther)
{
    copy_recording();
    ASSERT_EQ(run(kDaemon + kPattern + ring("segments-v1.nv12") + "--frames 30"), 0) << err;
    EXPECT_TRUE(exists("segments-v1.nv12") && exists("segments-v1-1.nv12"));

    ASSERT_EQ(run("rm segments-v1.* segments-v1-1.* && cksum seg* >sums"), 0) << err;
    start(kPattern + "--set 'sinks=[]'");
    ASSERT_EQ(run(kRecord + "segments-v1 --frames 30 --max-size 8K"), 0) << err;
    EXPECT_THAT(out, testing::HasSubstr("the oldest are gone"));
    EXPECT_EQ(run("cksum $(cut -d' ' -f3 sums) | cmp sums"), 0) << err;
}

} // namespace
} // namespace ungrain::test
