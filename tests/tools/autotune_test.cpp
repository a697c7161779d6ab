#include "tests/tools/fixture.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;

class Autotune : public Tool {
protected:
    Autotune()
    {
        scratch.write("my.yaml", start);
        run("for s in 0 8; do ungrain pattern --size 560x64 --frames 4 --sigma $s -o $s.y4m; done");
    }

    int tune(const std::string& arguments)
    {
        return run("ungrain autotune -c my.yaml --keep bilateral.radius " + arguments);
    }

    const std::string start = "# Mine.\nchain:\n  - bilateral: {luma: 0.5, chroma: 0.5} # Weak.\n";
};

TEST_F(Autotune, ImprovesAWeakStartAlikeEveryTimeAndKeepsComments)
{
    ASSERT_EQ(tune("8.y4m --reference 0.y4m -o a.yaml --json"), 0) << err;
    EXPECT_THAT(out, testing::ContainsRegex("\"improvement\": [{]\n *\"luma_db\": [2-9][.]"));
    ASSERT_EQ(tune("8.y4m --reference 0.y4m -o my.yaml"), 0) << err;
    EXPECT_EQ(scratch.read("my.yaml"), scratch.read("a.yaml"));
    EXPECT_THAT(scratch.read("a.yaml"), testing::AllOf(HasSubstr("# Mine."), HasSubstr("# Weak.")));
}

TEST_F(Autotune, LeavesADisabledStageAsItIs)
{
    const std::string resting = "  - dct: {enabled: false, luma: 0.5 sigma} # Later.\n";
    ASSERT_EQ(tune("8.y4m --reference 0.y4m -o a.yaml"), 0) << err;
    scratch.write("my.yaml", start + resting);
    ASSERT_EQ(tune("8.y4m --reference 0.y4m -o b.yaml"), 0) << err;
    EXPECT_EQ(scratch.read("b.yaml"), scratch.read("a.yaml") + resting);
    EXPECT_EQ(tune("8.y4m -o c.yaml --set bilateral.enabled=false"), 64);
    EXPECT_THAT(err, HasSubstr("nothing to tune"));
}

TEST_F(Autotune, HelpsTheRealClipWithoutAReference)
{
    const std::string kept = " --keep bilateral.guide --keep bilateral.sigma_space";
    ASSERT_EQ(tune("8.y4m -o a.yaml" + kept), 0) << err;
    ASSERT_EQ(run("ungrain autotune 8.y4m --reference 0.y4m -c a.yaml --keep bilateral.radius -o b.yaml" +
                  kept + " | awk '/^noisy/ { noisy = $2 } /^(start|result)/ { print $2 - noisy }'"),
              0);
    const double without = std::stod(out);
    const double with_reference = std::stod(out.substr(out.find('\n')));
    EXPECT_GT(with_reference, 1.5);
    EXPECT_GT(without, with_reference - 0.1);
}

TEST_F(Autotune, KeepsTheStartIfTheHeldOutFramesGetWorse)
{
    // The last two frames are clean.
    const std::string clean = scratch.read("0.y4m");
    const size_t half = clean.size() - 2 * (6 + 560 * 64 * 3 / 2);
    scratch.write("mixed.y4m", scratch.read("8.y4m").substr(0, half) + clean.substr(half));
    ASSERT_EQ(tune("mixed.y4m --reference 0.y4m -o a.yaml --json"), 0) << err;
    EXPECT_THAT(out, HasSubstr("no_improvement"));
    EXPECT_EQ(scratch.read("a.yaml"), start);
}

TEST_F(Autotune, SaysThatAClipIsClean)
{
    ASSERT_EQ(tune("0.y4m -o a.yaml"), 0) << err;
    EXPECT_THAT(out, HasSubstr("almost no noise"));
    EXPECT_EQ(scratch.read("a.yaml"), start);
}

TEST_F(Autotune, RefusesWhatCannotWorkAndWritesNothing)
{
    ASSERT_EQ(run("ln -s 8.y4m link.yaml"), 0);
    for (const char* arguments :
         {"-o link.yaml", "-o 0.y4m", "-o a.yaml --keep nothing", "-o a.yaml --gain 0",
          "-o a.yaml --keep bilateral", "-o a.yaml --set source.fps=5"})
        EXPECT_EQ(tune(std::string("8.y4m ") + arguments), 64) << arguments;
    EXPECT_EQ(tune("8.y4m --reference 8.y4m -o a.yaml"), 64);
    for (const char* precious : {"source: pattern\n", "# 1\n# 2\n# 3\n", "Dear diary\n"}) {
        scratch.write("other.yaml", precious);
        EXPECT_EQ(tune("8.y4m -o other.yaml"), 64) << precious;
        EXPECT_EQ(scratch.read("other.yaml"), precious);
    }
    EXPECT_EQ(tune("8.y4m --reference in.y4m -o a.yaml"), 1);
    EXPECT_THAT(err, HasSubstr("33x19"));
    EXPECT_EQ(tune("8.y4m --reference 0.y4m -o a.yaml --budget-ms 1e-9"), 1);
    EXPECT_THAT(err, HasSubstr("the least is"));
    EXPECT_NE(run("test -e a.yaml"), 0);
}

} // namespace
} // namespace ungrain::test
