#include <gmock/gmock.h>
#include <libcamera/control_ids.h>

#include "base/error.h"
#include "daemon/sources/libcamera/controls.h"

namespace ungrain::test {
namespace {

using namespace std::chrono_literals;
namespace lc = libcamera;
namespace controls = lc::controls;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

lc::ControlList parse(const std::vector<CameraControl>& wanted)
{
    const lc::ControlInfoMap offered({{&controls::AeEnable, lc::ControlInfo(false, true)},
                                      {&controls::AwbEnable, lc::ControlInfo(false, true)},
                                      {&controls::ExposureTime, lc::ControlInfo(100, 66000)},
                                      {&controls::AnalogueGain, lc::ControlInfo(1.0F, 16.0F)},
                                      {&controls::ColourGains, lc::ControlInfo(0.0F, 32.0F)},
                                      {&controls::ScalerCrop, lc::ControlInfo(lc::Rectangle())}},
                                     controls::controls);
    return parse_controls(wanted, offered);
}

TEST(CameraControls, TakeTheirTypesFromTheCamera)
{
    const auto list = parse({{"ExposureTime", {"20000"}},
                             {"AeEnable", {"true"}},
                             {"ColourGains", {"1.5", "2"}},
                             {"ScalerCrop", {"8", "4", "640", "480"}}});
    EXPECT_EQ(list.get(controls::ExposureTime), 20000);
    EXPECT_EQ(list.get(controls::AeEnable), true);
    EXPECT_EQ(list.get(controls::ColourGains).value()[0], 1.5F);
    EXPECT_EQ(list.get(controls::ColourGains).value()[1], 2.0F);
    EXPECT_TRUE(list.get(controls::ScalerCrop) == lc::Rectangle(8, 4, 640, 480));
}

TEST(CameraControls, AFixedValueTurnsItsAutomaticOffUnlessThatIsNamed)
{
    const std::pair<CameraControl, const lc::Control<bool>*> cases[] = {
        {{"ExposureTime", {"200"}}, &controls::AeEnable},
        {{"AnalogueGain", {"2"}}, &controls::AeEnable},
        {{"ColourGains", {"1.5", "2"}}, &controls::AwbEnable}};
    for (const auto& [fixed, automatic] : cases) {
        SCOPED_TRACE(fixed.name);
        EXPECT_EQ(parse({fixed}).size(), 2);
        EXPECT_EQ(parse({fixed}).get(*automatic), false);
        EXPECT_EQ(parse({fixed, {automatic->name(), {"true"}}}).get(*automatic), true);
    }
}

TEST(CameraControls, AnEarlyRaspberryPiFixesAndFreesEachByItself)
{
    const lc::ControlInfoMap offered({{&controls::AeEnable, lc::ControlInfo(false, true)},
                                      {&controls::ExposureValue, lc::ControlInfo(-8.0F, 8.0F)},
                                      {&controls::ExposureTime, lc::ControlInfo(100, 66000)},
                                      {&controls::AnalogueGain, lc::ControlInfo(1.0F, 16.0F)}},
                                     controls::controls);
    const std::vector<CameraControl> fixed{{"ExposureTime", {"200"}}, {"AnalogueGain", {"2"}}};
    const auto before = parse_controls(fixed, offered);
    EXPECT_FALSE(before.contains(controls::AeEnable.id()));
    const auto change = replace_controls(before, parse_controls({}, offered), offered);
    EXPECT_EQ(change.get(controls::ExposureTime), 0);
    EXPECT_EQ(change.get(controls::AnalogueGain), 0.0F);
}

TEST(CameraControls, AListOfValuesMayHaveGapsAndAnyOrder)
{
    const std::vector<lc::ControlValue> modes{1, 0, 3};
    const lc::ControlInfoMap offered({{&controls::AeMeteringMode, lc::ControlInfo(modes)}},
                                     controls::controls);
    const auto metering = [&](const char* text) {
        const CameraControl control{"AeMeteringMode", {text}};
        return parse_controls({&control, 1}, offered).get(controls::AeMeteringMode);
    };
    EXPECT_EQ(metering("0"), 0);
    EXPECT_EQ(metering("3"), 3);
    for (const char* text : {"2", "4", "MeteringMatrix", ""})
        EXPECT_THAT([&] { metering(text); }, ThrowsMessage<ConfigError>(HasSubstr("takes one of 0")));
}

TEST(CameraControls, TheFrameRateIsSetWhereTheCameraCan)
{
    const lc::ControlInfo durations(int64_t{5000}, int64_t{100000});
    const lc::ControlInfoMap offered({{&controls::FrameDurationLimits, durations}}, controls::controls);
    auto list = parse({});
    EXPECT_FALSE(set_frame_rate(list, {}, 25));
    EXPECT_TRUE(list.empty());
    EXPECT_EQ(set_frame_rate(list, offered, 25), 25);
    EXPECT_EQ(list.get(controls::FrameDurationLimits).value()[0], 40000);
    EXPECT_EQ(list.get(controls::FrameDurationLimits).value()[1], 40000);

    for (const auto& [asked, reached] : {std::pair(2.0, 10.0), {29.97, 29.97}, {1000.0, 200.0}}) {
        list.clear();
        EXPECT_EQ(set_frame_rate(list, offered, asked), reached);
    }
}

TEST(CameraControls, WithoutFpsTheRateIs30UnlessAControlNeedsAnother)
{
    const auto rate = [](const std::vector<CameraControl>& named, int64_t shortest = 5000) {
        const lc::ControlInfoMap offered(
            {{&controls::FrameDurationLimits, lc::ControlInfo(shortest, int64_t{9'000'000})},
             {&controls::ExposureTime, lc::ControlInfo(100, 9'000'000)}},
            controls::controls);
        lc::ControlList list = parse_controls(named, offered);
        const std::optional<double> fps = set_frame_rate(list, offered, std::nullopt);
        return std::pair(fps.value_or(0), list.get(controls::FrameDurationLimits).value()[1]);
    };
    using testing::Pair;
    EXPECT_THAT(rate({}), Pair(30, 33333));
    EXPECT_EQ(rate({}, 100'000).first, 10);
    EXPECT_THAT(rate({{"ExposureTime", {"20000"}}}), Pair(30, 33333));
    EXPECT_THAT(rate({{"ExposureTime", {"500000"}}}), Pair(2, 500'000));
    EXPECT_THAT(rate({{"FrameDurationLimits", {"50000", "50000"}}}), Pair(20, 50'000));
    EXPECT_THAT(rate({{"FrameDurationLimits", {"50000", "90000"}}}), Pair(0, 90'000));
}

TEST(CameraControls, MistakesSayWhereAndWhatIsAllowed)
{
    const std::pair<CameraControl, const char*> mistakes[] = {
        {{"Exposure", {"1"}}, "it has AeEnable, AnalogueGain, AwbEnable, ColourGains, ExposureTime, "},
        {{"ExposureTime", {"20ms"}}, "an integer"},
        {{"ExposureTime", {"70000"}}, "100 to 66000"},
        {{"ExposureTime", {"200", "300"}}, "one value"},
        {{"AnalogueGain", {"nan"}}, "takes a number"},
        {{"ColourGains", {"1"}}, "list of 2"},
        {{"AeEnable", {"maybe"}}, "true or false"},
        {{"ScalerCrop", {"1", "2"}}, "[x, y, width, height]"},
    };
    for (auto mistake : mistakes) {
        mistake.first.where = "my.yaml:3:5";
        EXPECT_THAT([&] { parse({mistake.first}); },
                    ThrowsMessage<ConfigError>(AllOf(HasSubstr("my.yaml:3:5: "), HasSubstr(mistake.second))));
    }
}

/// A control that the installed libcamera may not know. The constructor has grown over the versions.
template <class Control = lc::Control<int32_t>>
Control make_control(unsigned id, const char* name)
{
    if constexpr (std::is_constructible_v<Control, unsigned, const char*>)
        return Control(id, name);
    else if constexpr (std::is_constructible_v<Control, unsigned, const char*, const char*>)
        return Control(id, name, "libcamera");
    else
        return Control(id, name, "libcamera", Control::Direction::In);
}

class LiveControls : public testing::Test {
protected:
    lc::ControlInfoMap offer(bool has_modes)
    {
        lc::ControlInfoMap::Map map{{&controls::AeEnable, lc::ControlInfo(false, true)},
                                    {&controls::ExposureTime, lc::ControlInfo(100, 9'000'000, 20000)},
                                    {&controls::AnalogueGain, lc::ControlInfo(1.0F, 16.0F, 1.0F)},
                                    {&controls::Contrast, lc::ControlInfo(0.0F, 2.0F, 1.0F)}};
        for (const lc::ControlId* mode : {&time_mode_, &gain_mode_}) {
            ids_[mode->id()] = mode;
            if (has_modes)
                map[mode] = lc::ControlInfo(0, 1, 0);
        }
        return {std::move(map), ids_};
    }

    const lc::Control<int32_t> time_mode_ = make_control(900'001, "ExposureTimeMode");
    const lc::Control<int32_t> gain_mode_ = make_control(900'002, "AnalogueGainMode");
    lc::ControlIdMap ids_ = controls::controls;
    const std::vector<CameraControl> fixed_{{"ExposureTime", {"5000000"}}, {"AnalogueGain", {"2"}}};
};

TEST_F(LiveControls, ModeControlsHoldJustWhatIsFixed)
{
    const auto offered = offer(true);
    const auto both = parse_controls(fixed_, offered);
    EXPECT_EQ(both.get(time_mode_), 1);
    EXPECT_EQ(both.get(gain_mode_), 1);
    EXPECT_FALSE(both.contains(controls::AeEnable.id()));

    const auto one = replace_controls(both, parse_controls(std::span(fixed_).first(1), offered), offered);
    EXPECT_EQ(one.get(time_mode_), 1);
    EXPECT_EQ(one.get(gain_mode_), 0);
}

TEST_F(LiveControls, WhatIsNoLongerNamedIsUndone)
{
    const auto offered = offer(false);
    auto before = parse_controls(fixed_, offered);
    before.set(controls::Contrast, 1.5F);
    const auto change = replace_controls(before, parse_controls({}, offered), offered);
    EXPECT_EQ(change.get(controls::AeEnable), true);
    EXPECT_EQ(change.get(controls::Contrast), 1.0F);
    EXPECT_EQ(change.size(), 2);
    EXPECT_EQ(replace_controls(before, before, offered).get(controls::Contrast), 1.5F);
}

TEST_F(LiveControls, TheCamerasOwnFiltersAreOffUnlessNamed)
{
    using controls::draft::NoiseReductionMode;
    const auto quieted = [](const std::vector<CameraControl>& named, int first_mode, float least) {
        const lc::ControlInfoMap offered({{&NoiseReductionMode, lc::ControlInfo(first_mode, 4, 1)},
                                          {&controls::Sharpness, lc::ControlInfo(least, 16.0F, 2.0F)}},
                                         controls::controls);
        lc::ControlList list = parse_controls(named, offered);
        turn_off_filters(list, offered);
        return std::pair(list.get(NoiseReductionMode).value_or(-1), list.get(controls::Sharpness).value());
    };
    EXPECT_EQ(quieted({}, 0, 0), std::pair(0, 0.0F));
    EXPECT_EQ(quieted({}, 0, -1), std::pair(0, 0.0F));
    EXPECT_EQ(quieted({}, 1, 1), std::pair(-1, 1.0F));
    EXPECT_EQ(quieted({{"Sharpness", {"3"}}}, 0, 0), std::pair(0, 3.0F));
    EXPECT_EQ(quieted({{"NoiseReductionMode", {"2"}}}, 0, 0), std::pair(2, 0.0F));

    lc::ControlList list(controls::controls);
    turn_off_filters(list, offer(false));
    EXPECT_TRUE(list.empty());
}

TEST_F(LiveControls, TellHowLongAFrameMayTake)
{
    const lc::ControlInfoMap rates(
        {{&controls::FrameDurationLimits, lc::ControlInfo(int64_t{1}, int64_t{99'000'000})}}, ids_);
    lc::ControlList list(controls::controls);
    EXPECT_EQ(longest_frame(list), 0s);
    set_frame_rate(list, rates, 0.5);
    EXPECT_EQ(longest_frame(list), 2s);
    list.set(controls::ExposureTime, 5'000'000);
    EXPECT_EQ(longest_frame(list), 5s);
    list.set(controls::FrameDuration, 6'000'000);
    EXPECT_EQ(longest_frame(list), 6s);
}

} // namespace
} // namespace ungrain::test
