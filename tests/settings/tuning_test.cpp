#include "settings/tuning.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "tests/support/scratch.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Schedules, AVariantChangesOnlyTheTileAndTheGroup)
{
    const Schedule variant = find_schedule("mobile:48x16:128");
    EXPECT_EQ(variant.name, "mobile:48x16:128");
    EXPECT_EQ(variant.tile, (Size{48, 16}));
    EXPECT_EQ(variant.group, 128);
    EXPECT_EQ(variant.lanes, find_schedule("mobile").lanes);
}

TEST(Schedules, ImpossibleVariantsAreRefused)
{
    for (const char* name : {"", ":", "npu:64x32:64", "gpu:", "gpu:64x32", "gpu:64x32:64:", "gpu:64x24:64",
                             "gpu:0x32:64", "gpu:-64x32:64", "gpu:2048x32:64", "gpu:64x32:1", "gpu:64x32:48",
                             "gpu:99999999999x32:64", "cpu:48x32:1", "cpu:64x32:64"})
        EXPECT_THROW(find_schedule(name), UsageError) << name;
}

TEST(Schedules, EveryVariantIsFoundByItsName)
{
    for (const Schedule& schedule : schedules()) {
        EXPECT_GE(variants_of(schedule).size(), 2) << schedule.name;
        for (const Schedule& variant : variants_of(schedule)) {
            EXPECT_NE(variant.name, schedule.name);
            EXPECT_EQ(find_schedule(variant.name).tile, variant.tile);
            EXPECT_EQ(find_schedule(variant.name).group, variant.group);
        }
    }
}

class TuningFileTest : public testing::Test {
protected:
    TuningFileTest() { setenv("XDG_STATE_HOME", scratch_.path("state").c_str(), 1); }
    ~TuningFileTest() override { unsetenv("XDG_STATE_HOME"); }

    Scratch scratch_;
    DeviceInfo device_{.name = "Mali-G52 r1/../p0", .platform = "ARM", .driver = "3.0"};
    const Tuning tuning_{find_schedule("mobile:64x32:128"), "my\nchain"};
};

TEST_F(TuningFileTest, EachDeviceKeepsItsLatest)
{
    const TuningFile file(device_);
    const TuningFile other({.name = "Adreno"});
    EXPECT_FALSE(file.load());
    file.save({find_schedule("gpu"), "an earlier run"});
    file.save(tuning_);
    EXPECT_FALSE(other.load());
    other.save({find_schedule("cpu"), ""});

    EXPECT_EQ(file.load().value().schedule.name, tuning_.schedule.name);
    EXPECT_EQ(file.load().value().workload, "my chain");
    EXPECT_EQ(other.load().value().schedule.name, "cpu");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch_.path("state/ungrain")), {}), 2);
}

TEST_F(TuningFileTest, ANewDriverOutdatesIt)
{
    TuningFile(device_).save(tuning_);
    device_.driver = "3.1";
    EXPECT_THAT([&] { TuningFile(device_).load(); }, ThrowsMessage<Error>(HasSubstr("another driver")));
}

TEST_F(TuningFileTest, NoPartOfOneIsTakenForTheWhole)
{
    const TuningFile file(device_);
    file.save(tuning_);
    for (size_t size = std::filesystem::file_size(file.path()); size-- > 0;) {
        std::filesystem::resize_file(file.path(), size);
        EXPECT_THAT([&] { file.load(); }, ThrowsMessage<Error>(HasSubstr(file.path()))) << size;
    }
}

TEST_F(TuningFileTest, AFolderThatCannotBeMadeIsNamed)
{
    scratch_.write("state", "a file");
    const TuningFile file(device_);
    EXPECT_FALSE(file.load());
    EXPECT_THAT([&] { file.prepare(); }, ThrowsMessage<Error>(HasSubstr("cannot save " + file.path())));
}

} // namespace
} // namespace ungrain::test
