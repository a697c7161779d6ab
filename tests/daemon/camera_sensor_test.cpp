#include <filesystem>
#include <map>
#include <set>

#include <gmock/gmock.h>
#include <libcamera/control_ids.h>
#include <libcamera/formats.h>
#include <libcamera/property_ids.h>

#include "base/error.h"
#include "daemon/sources/libcamera/format.h"
#include "daemon/sources/sources.h"
#include "tests/daemon/loop_fixture.h"
#include "tests/support/test_device.h"

namespace ungrain::test {
namespace {

namespace lc = libcamera;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Size kBinned{1640, 1232};
constexpr Size kFull{3280, 2464};

TEST(SensorModes, AreWrittenAsASizeWithOptionalBits)
{
    const auto read = [](const std::string& text) {
        return parse_config("source: {mode: " + text + "}", "my.yaml", {});
    };
    const auto mode_of = [](const Config& config) { return std::get<LibcameraConfig>(config.source).mode; };
    EXPECT_EQ(mode_of(read("1640x1232")), SensorMode{kBinned});
    EXPECT_EQ(mode_of(read("1640x1232:10")), (SensorMode{kBinned, 10}));
    EXPECT_EQ(mode_of(parse_config(to_yaml(read("1640x1232")), "my.yaml", {})), SensorMode{kBinned});
    for (const char* text :
         {"1640", "0x0", "'1640x1232:'", "1640x1232:0", "1640x1232:99", "1640x1232:10:P", "[1]"})
        EXPECT_THAT([&] { read(text); }, ThrowsMessage<ConfigError>(HasSubstr("such as 1640x1232"))) << text;
}

TEST(SensorModes, AreTheSizesOfTheRawFormats)
{
    const std::vector sizes{lc::SizeRange(lc::Size(1640, 1232))};
    std::map<lc::PixelFormat, std::vector<lc::SizeRange>> formats;
    for (const lc::PixelFormat& format :
         {lc::formats::SRGGB8, lc::formats::SRGGB10, lc::formats::SRGGB10_CSI2P, lc::formats::R12,
          lc::formats::RGB565, lc::formats::NV16, lc::formats::YUYV})
        formats[format] = sizes;
    EXPECT_THAT(sensor_modes_in(lc::StreamFormats(formats)),
                testing::UnorderedElementsAre(SensorMode{kBinned, 8}, SensorMode{kBinned, 10},
                                              SensorMode{kBinned, 12}));
}

TEST(SensorModes, AreChosenBySizeAndBitsOrRefusedWithAList)
{
    const SensorMode modes[] = {{kBinned, 8}, {kBinned, 10}, {kFull, 16}, {kFull, 12}};
    const auto choose = [&](const SensorMode& wanted) { return choose_sensor_mode("cam", modes, wanted); };
    EXPECT_EQ(choose({kBinned}), modes[1]);
    EXPECT_EQ(choose({kBinned, 8}), modes[0]);
    EXPECT_EQ(choose({kFull}), modes[3]);
    for (const SensorMode& lacking : {SensorMode{kBinned, 12}, SensorMode{{1920, 1080}}})
        EXPECT_THAT([&] { choose(lacking); }, ThrowsMessage<ConfigError>(HasSubstr(
                                                  "one of 1640x1232:8, 1640x1232:10, 3280x2464:16, ")));
    EXPECT_THAT([] { choose_sensor_mode("cam", {}, {kFull}); },
                ThrowsMessage<ConfigError>(HasSubstr("remove source.mode")));
}

TEST(SensorModes, TheCropIsTheConfiguredOneOrTheCamerasOrTheModes)
{
    lc::ControlList properties(lc::properties::properties);
    lc::ControlList named(lc::controls::controls);
    EXPECT_FALSE(sensor_crop(properties, {}, named));

    const lc::Rectangle mode(680, 692, 1920, 1080);
    properties.set(lc::properties::PixelArrayActiveAreas, {lc::Rectangle(8, 8, 3280, 2464)});
    properties.set(lc::properties::ScalerCropMaximum, mode);
    EXPECT_EQ(sensor_crop(properties, {}, named), (SensorCrop{{680, 692, {1920, 1080}}, kFull}));

    const lc::ControlInfo crops(lc::Rectangle(), mode, lc::Rectangle(920, 692, 1440, 1080));
    const lc::ControlInfoMap offered({{&lc::controls::ScalerCrop, crops}}, lc::controls::controls);
    EXPECT_EQ(sensor_crop(properties, offered, named), (SensorCrop{{920, 692, {1440, 1080}}, kFull}));
    named.set(lc::controls::ScalerCrop, lc::Rectangle(700, 700, 640, 480));
    EXPECT_EQ(sensor_crop(properties, offered, named), (SensorCrop{{700, 700, {640, 480}}, kFull}));
}

std::set<std::string> names_in(const char* folder)
{
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        names.insert(entry.path().filename());
    return names;
}

/// The real libcamera, which shows each manager by its thread.
class LateSensor : public LoopTest, protected SourceListener {
protected:
    std::vector<std::set<std::string>> threads_; ///< At each failed try.
    std::vector<size_t> descriptors_;

private:
    void on_waiting(const std::string&) override
    {
        threads_.push_back(names_in("/proc/self/task"));
        descriptors_.push_back(names_in("/proc/self/fd").size());
    }
    void on_format(const Format&) override { ADD_FAILURE() << "a camera was found"; }
    void on_frame(Lease<InputBuffer>, uint64_t) override {}
    void on_end(std::exception_ptr) override {}
};

TEST_F(LateSensor, EachTryListsTheDevicesAfreshInSilence)
{
    const auto source = make_libcamera_source(device(), loop_, {.camera = "no camera has this name"});
    const int banners = times_logged("libcamera v");
    source->open(*this);
    ASSERT_TRUE(run_until([&] { return threads_.size() == 3; }));
    EXPECT_NE(threads_[1], threads_[0]);
    EXPECT_NE(threads_[2], threads_[1]);
    EXPECT_EQ(descriptors_[2], descriptors_[1]);
    EXPECT_EQ(times_logged("libcamera v"), banners);
}

} // namespace
} // namespace ungrain::test
