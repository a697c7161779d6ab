#include <map>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "tests/tools/fixture.h"
#include "tools/bench/schedule_search.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Tunes a make-believe device whose own schedule is gpu.
class ScheduleSearchTest : public testing::Test {
protected:
    bench::ScheduleSearch::Result tune()
    {
        const auto measure = [this](const Schedule& schedule, double) {
            const bool first = runs_[schedule.name]++ == 0;
            if (schedule.name == broken_)
                throw Error("it does not compile\nand here is the log");
            if (first && schedule.name == lucky_)
                return 1.0;
            return ms_.contains(schedule.name) ? ms_[schedule.name] : 11;
        };
        return bench::ScheduleSearch(measure, [](const bench::Trial&) {})
            .run(find_schedule("gpu"), schedules());
    }

    static std::string variant(const char* of) { return variants_of(find_schedule(of)).at(0).name; }

    std::map<std::string, double> ms_{{"gpu", 10}};
    std::map<std::string, int> runs_;
    std::string broken_;
    std::string lucky_;
};

TEST_F(ScheduleSearchTest, FindsAVariantOfAnotherScheduleAndSkipsTheHopeless)
{
    ms_[variant("mobile")] = 7;
    ms_["cpu"] = 100;
    EXPECT_EQ(tune().best.schedule.name, variant("mobile"));
    EXPECT_EQ(runs_["cpu"], 1);
    EXPECT_EQ(runs_[variant("cpu")], 0);
}

TEST_F(ScheduleSearchTest, NeitherLuckNorASmallGainUnseatsTheDevicesOwn)
{
    lucky_ = variant("gpu");
    ms_["mobile"] = 9.9;
    EXPECT_EQ(tune().best.schedule.name, "gpu");
    EXPECT_GT(runs_[lucky_], 1);
}

TEST_F(ScheduleSearchTest, OnlyTheDevicesOwnScheduleHasToWork)
{
    broken_ = "mobile";
    const auto result = tune();
    EXPECT_EQ(result.best.schedule.name, "gpu");
    EXPECT_THAT(result.trials,
                testing::Contains(testing::Field(&bench::Trial::problem, "it does not compile")));
    broken_ = "gpu";
    EXPECT_THROW(tune(), Error);
}

TEST(Mismatch, AllowsRoundingButNeitherABiasNorASeam)
{
    const std::vector<uint8_t> wanted(10'000, 100);
    const auto differs = [&](size_t every, uint8_t value) {
        std::vector<uint8_t> got = wanted;
        for (size_t i = 0; i < got.size(); i += every)
            got[i] = value;
        return bench::mismatch(got, wanted).has_value();
    };
    EXPECT_FALSE(differs(3, 99));
    EXPECT_FALSE(differs(5000, 110));
    EXPECT_TRUE(differs(1, 101));
    EXPECT_TRUE(differs(256, 95));
}

TEST_F(Tool, ATuningIsSavedAndThenUsed)
{
    const std::string bench = "ungrain bench -c edge.yaml --size 300x70 --frames 1 --json";
    ASSERT_EQ(run(bench), 0) << err;
    EXPECT_THAT(err, Not(HasSubstr("tuned")));
    const std::string own = nlohmann::json::parse(out).at("schedule");

    ASSERT_EQ(run(bench + " --tune --schedule " + own), 0) << err;
    const auto report = nlohmann::json::parse(out);
    EXPECT_EQ(report.at("trials").size(), 1 + variants_of(find_schedule(own)).size());
    EXPECT_GT(report.at("best").at("ms_per_frame").get<double>(), 0);
    EXPECT_THAT(out, Not(HasSubstr("picture differs")));

    ASSERT_EQ(run(bench), 0) << err;
    EXPECT_EQ(nlohmann::json::parse(out).at("schedule"), report.at("best").at("schedule"));
    const std::string replay = "ungrain replay in.y4m -c edge.yaml -o out.y4m";
    ASSERT_EQ(run(replay), 0) << err;
    EXPECT_THAT(err, HasSubstr("as tuned for edge.yaml at 300x70"));
    ASSERT_EQ(run(replay + " --schedule " + own), 0) << err;
    EXPECT_THAT(err, Not(HasSubstr("tuned")));

    std::ofstream(report.at("file").get<std::string>()) << "rubbish";
    ASSERT_EQ(run(replay), 0) << err;
    EXPECT_THAT(err, HasSubstr("warning: ignoring"));
}

TEST_F(Tool, NamesOfWrittenFilesStayOnOneLine)
{
    scratch.write("my.yaml", "chain: [bilateral]");
    const std::string state = "XDG_STATE_HOME=\"$PWD/a\nb\" ungrain ";
    ASSERT_EQ(run("ungrain pattern --size 128x96 --frames 8 -o p.y4m"), 0) << err;
    for (const std::string command :
         {"calibrate p.y4m --gain 1 -o 'a\nb.yaml'",
          "autotune p.y4m -c my.yaml --keep bilateral.radius -o 'a\nb.yml'",
          "bench -c copy.yaml --size 64x48 --frames 1 --tune", "replay in.y4m -c copy.yaml -o out.y4m"}) {
        ASSERT_EQ(run(state + command), 0) << command << err;
        EXPECT_THAT(out + err, HasSubstr("a\\nb")) << command;
        EXPECT_THAT(out + err, Not(testing::ContainsRegex("a\nb[./]"))) << command;
    }
}

} // namespace
} // namespace ungrain::test
