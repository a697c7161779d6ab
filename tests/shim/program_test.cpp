// The tool on limited devices and on broken systems.

#include "tests/shim/fixture.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

class Program : public Shim {
protected:
    /// Runs kernels, and few of them.
    int replay(const std::string& environment)
    {
        return run("rm -f out.y4m; env " + environment + " ungrain replay in.y4m -o out.y4m --set chain=[]");
    }
};

TEST_F(Program, SmallWorkGroupsGiveTheSamePicture)
{
    // Few kernels, since PoCL compiles anew for each size. These share a tile in local memory.
    const std::string command = "ungrain replay in.y4m --set chain=[edge] --set noise=4 -o - ";
    pose("mobile");
    ASSERT_EQ(run(command), 0) << err;
    const std::string wanted = out;
    ASSERT_NE(wanted.substr(wanted.size() - kFrameBytes),
              make_clip().substr(make_clip().size() - kFrameBytes));
    for (const std::string group : {"64", "12", "1"}) {
        pose("mobile separate group=" + group);
        ASSERT_EQ(run(command), 0) << err;
        EXPECT_THAT(events(), Contains("group " + group));
        EXPECT_TRUE(out == wanted) << "groups of " << group;
    }
}

TEST_F(Program, AReplayCopiesBesideTheKernelsAndInOrderWithThem)
{
    pose("separate queues");
    ASSERT_EQ(replay(""), 0) << err;
    std::vector<std::string> noted = events();
    std::erase_if(noted, [](const std::string& line) { return line.starts_with("write "); });
    noted.erase(std::unique(noted.begin(), noted.end()), noted.end());

    // The host waits for a whole queue only when it opens the device and when it closes it.
    std::vector<std::string> wanted{"finish"};
    for (int frame = 0; frame < 9; ++frame)
        wanted.insert(wanted.end(), {"upload on 0", "barrier on 1", "waits for 0", "launch on 1",
                                     "barrier on 2", "waits for 1", "download on 2"});
    wanted.emplace_back("finish");
    EXPECT_EQ(noted, wanted);
}

TEST_F(Program, CopiesBesideTheKernelsGiveTheSamePicture)
{
    scratch.write("in.y4m", make_clip(40));
    for (const std::string options : {"-c fast", "--set chain=[edge] --side-by-side"}) {
        const std::string command = "ungrain replay in.y4m -o - " + options;
        pose("");
        ASSERT_EQ(run(command), 0) << err;
        const std::string wanted = out;
        pose("separate");
        ASSERT_EQ(run(command), 0) << err;
        EXPECT_TRUE(out == wanted) << options;
    }
}

TEST_F(Program, RunsWithoutAHome)
{
    EXPECT_EQ(replay("-u HOME -u XDG_CACHE_HOME -u XDG_STATE_HOME -u POCL_CACHE_DIR"), 0) << err;
}

TEST_F(Program, AnAbortedKernelFailsAReplay)
{
    pose("aborted");
    EXPECT_EQ(replay(""), 1);
    EXPECT_THAT(err, HasSubstr("-5 from running a kernel"));
}

TEST_F(Program, WithoutAPlatformNamesTheCures)
{
    ASSERT_EQ(run("mkdir none"), 0);
    const auto names_cures =
        AllOf(HasSubstr("pocl-opencl-icd"), HasSubstr("'render'"), HasSubstr("RUSTICL_ENABLE"));
    EXPECT_EQ(replay("OCL_ICD_VENDORS=$PWD/none"), 1);
    EXPECT_THAT(err, names_cures);
    // A copy on its own finds no daemon, and so looks for no cameras.
    EXPECT_EQ(run("cp \"$(command -v ungrain)\" none && OCL_ICD_VENDORS=$PWD/none PATH= none/ungrain probe"),
              0);
    EXPECT_THAT(out, names_cures);
}

TEST_F(Program, ProbeListsTheRoutesOnOffer)
{
    pose("intel arm separate");
    ASSERT_EQ(run("cp \"$(command -v ungrain)\" . && PATH=. ./ungrain probe"), 0) << err;
    EXPECT_THAT(out, HasSubstr("0 to a sink (route: khronos)\n    routes: khronos arm copy\n"));
}

TEST_F(Program, EveryRouteSurvivesPrinting)
{
    for (const std::string name : {"auto", "khronos", "arm", "host_pointer", "copy"}) {
        ASSERT_EQ(run("ungrain check default --set route=" + name), 0) << err;
        EXPECT_THAT(out, HasSubstr("\nroute: " + name + "\n"));
    }
    EXPECT_EQ(run("ungrain check default --set route=kronos"), 78);
    EXPECT_THAT(err, HasSubstr("did you mean 'khronos'?"));
}

} // namespace
} // namespace ungrain::test
