// The tool with stages that delay and that change the size.

#include "tests/contract/fixture.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;

class StagedTool : public Staged {
protected:
    int replay(const std::string& arguments)
    {
        return run(program("ungrain") + "replay in.i420 --size 64x48 -c copy.yaml " + arguments);
    }
};

TEST_F(StagedTool, AReplayGivesEveryFrame)
{
    ASSERT_EQ(replay("--set 'chain=[wait, halve]' -o a.i420"), 0) << err;
    EXPECT_TRUE(frames("a.i420", kClip.half()) == halved(waited()));
    // More than the frames that a replay otherwise has under way.
    ASSERT_EQ(replay("--set 'chain=[halve, wait: {frames: 6}]' -o b.i420"), 0) << err;
    EXPECT_TRUE(frames("b.i420", kClip.half()) == halved(waited(6)));
    ASSERT_EQ(replay("--set chain=[wait] --frames 1 -o c.i420"), 0) << err;
    EXPECT_TRUE(frames("c.i420") == waited(1, 1));
    ASSERT_EQ(replay("--set chain=[halve] -o -"), 0) << err;
    EXPECT_THAT(out, testing::StartsWith("YUV4MPEG2 W32 H24 "));
}

TEST_F(StagedTool, SideBySideShowsEachFrameBesideItsOwnResult)
{
    ASSERT_EQ(replay("--set chain=[wait] --side-by-side -o both.i420"), 0) << err;
    const auto both = frames("both.i420", {128, 48});
    ASSERT_EQ(both.size(), kCount);
    for (size_t i = 0; i < kCount; ++i) {
        const std::string row = frames("in.i420")[i].substr(0, 64);
        EXPECT_TRUE(both[i].starts_with(row + row)) << i;
    }
    // Both sides are moved alike.
    ASSERT_EQ(replay("--set chain=[halve] --side-by-side -o half.i420"), 0) << err;
    const std::string row = frames("in.i420")[0].substr(0, 32);
    EXPECT_TRUE(frames("half.i420", {64, 24}).at(0).starts_with(row + row));
}

TEST_F(StagedTool, ASizeThatAStageRefusesWritesNothing)
{
    EXPECT_EQ(run(program("ungrain") + "replay in.i420 --size 2x2 --set chain=[halve] -o o.y4m"), 78);
    EXPECT_THAT(err, HasSubstr("too small to halve"));
    EXPECT_FALSE(std::filesystem::exists(scratch.path("o.y4m")));
}

TEST_F(StagedTool, BenchTimesThem)
{
    ASSERT_EQ(
        run(program("ungrain") + "bench -c copy.yaml --set 'chain=[wait, halve]' --size 64x48 --frames 2"), 0)
        << err;
    EXPECT_THAT(out, testing::AllOf(HasSubstr("wait"), HasSubstr("halve")));
}

} // namespace
} // namespace ungrain::test
