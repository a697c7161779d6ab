#include <gmock/gmock.h>

#include "isp/error.h"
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
    const std::vector stages{stage("wavelet", {{"luma", Amount{0}}}), stage("edge"), stage("bilateral"),
                             stage("wavelet", {{"chroma", Amount{0}}}),
                             stage("bilateral", {{"luma", Amount{0}}})};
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
                {{stage("wavelet", {{"luma", Amount{0}}}), stage("bilateral", {{"chroma", Amount{0}}}),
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

TEST(Device, AnUnknownNameListsThoseThereAre)
{
    EXPECT_THAT([] { Device missing("no such device"); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(device().info().name)));
}

} // namespace
} // namespace ungrain::test
