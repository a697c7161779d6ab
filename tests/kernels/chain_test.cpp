#include <algorithm>

#include <gmock/gmock.h>

#include "base/error.h"
#include "tests/kernels/harness.h"

namespace ungrain::test {
namespace {

class Copy : public EverySchedule {};

TEST_P(Copy, AnEmptyChainConvertsSmallFramesExactly)
{
    for (const Size size : {Size{2, 2}, Size{32, 3}, Size{67, 35}})
        for (const PixelFormat in : {PixelFormat::Nv12, PixelFormat::I420})
            for (const PixelFormat out : {PixelFormat::Nv12, PixelFormat::I420}) {
                const Picture picture = make_picture(size, Content::Static, 1);
                EXPECT_TRUE(process({}, picture, {in, out, size.width % 4}) == picture) << size.width;
            }
}

INSTANTIATE_FOR_EVERY_SCHEDULE(Copy);

TEST(Chain, EqualsItsStagesRunOneByOne)
{
    // In code values, since a stage by itself would measure the noise anew.
    const auto fixed = [](const char* name, double luma, double chroma) {
        return stage(name, {{"luma", Amount{luma}}, {"chroma", Amount{chroma}}});
    };
    const std::vector stages{fixed("wavelet", 0, 10), stage("edge", {{"threshold", Amount{60}}}),
                             fixed("bilateral", 12, 16), fixed("wavelet", 6, 0), fixed("bilateral", 0, 16)};
    const Picture picture = make_picture({75, 41}, Content::Scene, 1);
    ChainConfig config;
    Picture wanted = picture;
    for (const StageConfig& next : stages) {
        config.stages.push_back(next);
        wanted = process({{next}}, wanted);
        EXPECT_TRUE(process(config, picture) == wanted) << config.stages.size() << " stages";
    }
}

TEST(Chain, SpendsNothingOnAPlaneThatAStageLeavesAlone)
{
    const Picture picture = make_picture({64, 32}, Content::Scene, 1);
    Chain chain(device(),
                {{stage("wavelet", {{"luma", Amount{0}}, {"chroma", Amount{10}}}),
                  stage("bilateral", {{"luma", Amount{12}}, {"chroma", Amount{0}}}),
                  stage("edge", {{"gain", Amount{0}}})}},
                picture[0].size);
    chain.warm_up();
    chain.set_timing(true);
    process(chain, picture);

    const std::vector<Chain::Cost> costs = chain.costs();
    ASSERT_EQ(costs.size(), 3U) << "no copy is needed";
    EXPECT_EQ(costs[0].meter.launches, 1U);
    EXPECT_EQ(costs[1].meter.launches, 1U);
    EXPECT_EQ(costs[1].meter.bytes, 2U * 64 * 32);
    EXPECT_GT(costs[1].meter.nanoseconds, 0U);
    EXPECT_EQ(costs[2].meter.launches, 0U);
}

class ChainChange : public testing::Test {
protected:
    static constexpr Size kSize{64, 48};

    static ChainConfig config(double strength, const std::vector<StageConfig>& more = {})
    {
        ChainConfig result{{stage("temporal"), stage("bilateral", {{"luma", Amount{strength}}})}};
        result.stages.insert(result.stages.end(), more.begin(), more.end());
        return result;
    }
    static Picture input(unsigned number) { return noisy(landscape(kSize, 1), {8}, number); }
    static Picture run(Chain& chain, unsigned from, unsigned to)
    {
        Picture last;
        for (unsigned i = from; i < to; ++i)
            last = process(chain, input(i), {}, {.sequence = i});
        return last;
    }
};

// The temporal stage comes first, so its history is the same whatever follows it.
TEST_F(ChainChange, TakesEffectAtOnceAndKeepsTheHistory)
{
    for (const ChainConfig& next : {config(20), config(20, {stage("edge")})}) {
        Chain changed(device(), config(2), kSize);
        Chain unchanged(device(), config(2), kSize);
        Chain always(device(), next, kSize);
        Chain fresh(device(), next, kSize);
        run(changed, 0, 4);
        changed.change(next);
        const Picture got = run(changed, 4, 5);
        EXPECT_TRUE(got == run(always, 0, 5));
        EXPECT_FALSE(got == run(unchanged, 0, 5));
        EXPECT_FALSE(got == run(fresh, 4, 5));
    }
}

TEST_F(ChainChange, ADisabledStageIsAsIfAbsentAndCanBeToggled)
{
    for (size_t index = 0; index < 3; ++index) {
        const ChainConfig all = config(4, {stage("edge")});
        ChainConfig disabled = all;
        disabled.stages[index].enabled = false;
        ChainConfig without = all;
        without.stages.erase(without.stages.begin() + static_cast<ptrdiff_t>(index));
        EXPECT_FALSE(disabled.stages[index].builds_like(all.stages[index]));

        Chain chain(device(), disabled, kSize);
        const auto expect_like = [&](const ChainConfig& next, const ChainConfig& plain) {
            Chain wanted(device(), plain, kSize);
            chain.change(next);
            chain.reset();
            EXPECT_TRUE(run(chain, 0, 2) == run(wanted, 0, 2)) << index;
            EXPECT_TRUE(chain.config() == next);
            EXPECT_TRUE(
                std::ranges::equal(chain.costs(), wanted.costs(), {}, &Chain::Cost::id, &Chain::Cost::id));
        };
        expect_like(disabled, without);
        expect_like(all, all);
        expect_like(disabled, without);
    }
}

TEST(Chain, NeverBuildsADisabledStageOrCountsItsCurves)
{
    ChainConfig config{{stage("edge", {{"gain", Amount{1, false, {{1, 1}, {4, 2}}}}})}};
    EXPECT_TRUE(config.follows_gain());
    StageType unbuildable = *config.stages[0].type;
    unbuildable.make = nullptr;
    config.stages[0].type = &unbuildable;
    config.stages[0].enabled = false;
    EXPECT_FALSE(config.follows_gain());
    EXPECT_TRUE(config.builds_like({}));
    const Picture picture = make_picture({32, 16}, Content::Scene, 1);
    EXPECT_TRUE(process(config, picture) == picture);
}

TEST(Device, AnUnknownNameListsThoseThereAre)
{
    EXPECT_THAT([] { Device missing("no such device"); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(device().info().name)));
}

} // namespace
} // namespace ungrain::test
