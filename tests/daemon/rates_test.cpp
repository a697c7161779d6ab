#include <gmock/gmock.h>

#include "daemon/service/rates.h"

namespace ungrain::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

class RatesTest : public testing::Test {
protected:
    /// One second in which the chain takes `time` for each frame. Returns the advice.
    std::string second(int frames, int superseded, std::chrono::nanoseconds time)
    {
        totals_.frames += frames;
        totals_.superseded += superseded;
        totals_.last_end += 1s;
        totals_.profile.frames += frames;
        totals_.profile.elapsed += frames * time;
        totals_.profile.costs.resize(1, {"dct"});
        totals_.profile.costs[0].meter.nanoseconds += frames * time.count() / 2;
        rates_.sample(totals_);
        return rates_.advise({1920, 1080}).value_or("");
    }

    Status status(Clock::duration later = {}) const
    {
        Status result;
        rates_.fill(result, totals_, totals_.last_end + later);
        return result;
    }

    Pipeline::Statistics totals_;
    Rates rates_;
};

TEST_F(RatesTest, ShowTheLastSecondsAlone)
{
    for (int i = 0; i < 20; ++i)
        second(i < 15 ? 30 : 10, 0, i < 15 ? 5ms : 20ms);
    EXPECT_DOUBLE_EQ(status().fps, 10);
    EXPECT_DOUBLE_EQ(status().frame_ms, 20);
    EXPECT_DOUBLE_EQ(status().stages.at(0).ms, 10);
    EXPECT_EQ(status(5s).fps, 0) << "the frames have stopped";
}

TEST_F(RatesTest, ASlowChainIsToldOnceWhatWouldFit)
{
    for (int chain = 1; chain <= 2; ++chain) {
        totals_.profile = {.generation = static_cast<uint64_t>(chain)};
        std::vector<std::string> advice;
        for (int i = 0; i < 20; ++i)
            if (std::string text = second(20, 10, 50ms); !text.empty())
                advice.push_back(text);
        EXPECT_THAT(advice, testing::ElementsAre(AllOf(HasSubstr("18 frames a second"), HasSubstr("1472x832"),
                                                       HasSubstr("dct, at 25.0 ms"))));
    }
}

TEST_F(RatesTest, AHiccupBringsNoAdvice)
{
    for (int i = 0; i < 20; ++i)
        EXPECT_EQ(i == 10 ? second(1, 29, 1s) : second(30, 0, 30ms), "");
}

} // namespace
} // namespace ungrain::test
