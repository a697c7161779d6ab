#include <gmock/gmock.h>
#include <linux/videodev2.h>

#include "base/exit_status.h"
#include "daemon/sources/camera/negotiation.h"
#include "daemon/sources/v4l2/webcam.h"
#include "isp/pixel_format.h"
#include "settings/config.h"

namespace ungrain::test {
namespace {

using enum PixelFormat;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(CameraChoice, GoesByNumberIdOrModel)
{
    const CameraName cameras[] = {{"usb-3", "Webcam"}, {"/base/i2c/ov5647@36", "ov5647"}, {"usb-1", "Door"}};
    const auto choose = [&](const char* selector) {
        return choose_camera(cameras, selector, [](size_t) -> bool {
            ADD_FAILURE() << "a camera that may be another instance's was disturbed";
            return true;
        });
    };
    EXPECT_EQ(choose("3"), 2);
    EXPECT_EQ(choose("5647"), 1);
    EXPECT_EQ(choose("Door"), 2);
    EXPECT_EQ(choose("usb-3"), 0);
    EXPECT_THAT([&] { choose("4"); }, ThrowsMessage<Error>(HasSubstr("among 1: Webcam (usb-3), 2: ")));
    EXPECT_THAT([] { choose_camera({}, "", {}); }, ThrowsMessage<Error>(HasSubstr("finds none")));
}

TEST(CameraChoice, OfSeveralTheFirstInColourWins)
{
    const CameraName cameras[] = {{"a", "Laptop IR"}, {"b", "Door"}, {"c", "Laptop"}};
    const auto all_but_the_first = [](size_t i) { return i > 0; };
    EXPECT_EQ(choose_camera(cameras, "", all_but_the_first), 1);
    EXPECT_EQ(choose_camera(cameras, "Laptop", all_but_the_first), 2);
    EXPECT_EQ(choose_camera(cameras, "IR", all_but_the_first), 0);
    const auto none = [](size_t) { return false; };
    EXPECT_EQ(choose_camera(cameras, "", none), 0);
    EXPECT_EQ(choose_camera(cameras, "", none, all_but_the_first), 1);
    EXPECT_EQ(choose_camera(
                  cameras, "", [](size_t i) { return i == 2; }, all_but_the_first),
              2);
}

constexpr Size kVga{640, 480};
constexpr Size kHd{1280, 720};

/// Each format, by libcamera's name, comes in one size or is refused.
std::string choose(const std::vector<std::pair<std::string, std::optional<Size>>>& modes,
                   const CameraConfig& config = {})
{
    std::vector<FormatOffer> offers;
    for (const auto& [name, size] : modes)
        offers.push_back({name, parse_pixel_format(name), name == "MJPEG"});
    return modes[choose_format("cam", offers, config, [&](size_t i) { return modes[i].second; })].first;
}

TEST(CameraFormat, IsTheCheapest)
{
    EXPECT_EQ(choose({{"MJPEG", kHd}, {"YUYV", kHd}, {"YUV420", kHd}, {"NV12", kVga}}), "NV12");
    EXPECT_EQ(choose({{"XRGB8888", kHd}, {"RGB888", kHd}, {"UYVY", kHd}}), "UYVY");
    EXPECT_EQ(choose({{"XRGB8888", kHd}, {"RGB888", kHd}, {"NV12", {}}}), "RGB888");
}

TEST(CameraFormat, TheSizeCountsForMoreThanTheCost)
{
    EXPECT_EQ(choose({{"NV12", kVga}, {"YUYV", kHd}, {"RGB888", kHd}}, {.size = kHd}), "YUYV");
    EXPECT_EQ(choose({{"NV12", kVga}, {"YUYV", kHd}, {"RGB888", kHd}}, {.size = Size{1920, 1080}}), "YUYV");
}

TEST(CameraFormat, GreyIsTheLastResort)
{
    EXPECT_EQ(choose({{"R8", kHd}, {"XRGB8888", kVga}}, {.size = kHd}), "XRGB8888");
    EXPECT_EQ(choose({{"R8", kHd}, {"MJPEG", kHd}}), "R8");
    EXPECT_EQ(choose({{"R8", kHd}, {"NV12", kHd}}, {.format = Grey}), "R8");
}

TEST(CameraFormat, ANamedOneWinsIfTheCameraDeliversIt)
{
    EXPECT_EQ(choose({{"NV12", kHd}, {"BGR888", kVga}}, {.size = kHd, .format = Rgb24}), "BGR888");
    EXPECT_EQ(choose({{"NV12", kHd}, {"BGR888", {}}}, {.format = Rgb24}), "NV12");
}

TEST(CameraFormat, MjpegIsTakenOnlyWhereNothingElseReachesTheSize)
{
    EXPECT_EQ(choose({{"MJPEG", kHd}, {"YUYV", kHd}}, {.size = kHd}), "YUYV");
    EXPECT_EQ(choose({{"MJPEG", kHd}, {"YUYV", kVga}}, {.size = kHd}), "MJPEG");
    EXPECT_EQ(choose({{"MJPEG", kHd}, {"YUYV", kVga}}, {.size = kHd, .format = Yuyv}), "YUYV");
    EXPECT_EQ(choose({{"MJPEG", kHd}, {"YUYV", kHd}}, {.mjpeg = true}), "MJPEG");
    EXPECT_EQ(choose({{"YUYV", kHd}}, {.mjpeg = true}), "YUYV");
    EXPECT_EQ(choose({{"MJPEG", kHd}, {"H264", kHd}}), "MJPEG");
}

TEST(CameraFormat, MjpegIsTakenOnlyWhereNothingElseReachesTheRate)
{
    const FormatOffer offers[] = {{"MJPEG", {}, true}, {"YUYV", Yuyv}, {"NV12", Nv12}};
    const auto choose_at = [&](std::array<double, 3> rates, const CameraConfig& config, Size mjpeg = kHd) {
        const auto size = [&](size_t i) { return i == 0 ? mjpeg : kHd; };
        return offers[choose_format("cam", offers, config, size, [&](size_t i, Size) { return rates[i]; })]
            .name;
    };
    EXPECT_EQ(choose_at({30, 10, 15}, {}), "MJPEG");
    EXPECT_EQ(choose_at({30, 10, 15}, {}, kVga), "NV12");
    EXPECT_EQ(choose_at({30, 10, 15}, {.fps = 15}), "NV12");
    EXPECT_EQ(choose_at({30, 10, 15}, {.format = Yuyv}), "YUYV");
    EXPECT_EQ(choose_at({60, 25, 15}, {}), "YUYV");
    EXPECT_EQ(choose_at({60, 29.97, 15}, {.fps = 30}), "YUYV");
    EXPECT_EQ(choose_at({30, 30, 30}, {.fps = 60}), "NV12");
    EXPECT_EQ(choose_at({30, 0, 0}, {}), "NV12");
}

TEST(CameraFormat, ARefusalListsTheOffers)
{
    EXPECT_THAT(
        [] {
            choose({{"H264", kHd}, {"SRGGB10_CSI2P", kHd}, {"RGBX8888", kHd}});
        },
        ThrowsMessage<ConfigError>(HasSubstr("it offers H264, SRGGB10_CSI2P, RGBX8888, and")));
    EXPECT_THAT(
        [] {
            choose({{"NV12", Size{0, 0}}, {"YUYV", Size{20000, 2}}});
        },
        ThrowsMessage<ConfigError>(HasSubstr("offers NV12, YUYV, but")));
}

TEST(CameraFormat, TheConfigurationOverrulesTheCamerasColourSpace)
{
    constexpr ColorSpace kSaid{Matrix::Bt709, Range::Full};
    EXPECT_EQ(choose_color(Yuyv, kSaid, {}), kSaid);
    EXPECT_EQ(choose_color(Nv12, kSaid, {.range = Range::Limited}),
              (ColorSpace{Matrix::Bt709, Range::Limited}));
    EXPECT_EQ(choose_color(Nv12, kSaid, {.matrix = Matrix::Bt601}), (ColorSpace{Matrix::Bt601, Range::Full}));
    EXPECT_EQ(choose_color(Bgrx, kSaid, {}), (ColorSpace{Matrix::Bt601, Range::Limited}));
    EXPECT_EQ(choose_color(Bgrx, {}, {.range = Range::Full, .matrix = Matrix::Bt709}), kSaid);
}

TEST(CameraFormat, ACameraThatRefusesItsOwnDefaultIsTriedAgain)
{
    const auto status = [](const CameraConfig& config) {
        try {
            choose({{"MJPEG", {}}, {"YUYV", {}}}, config);
        } catch (const Error& error) {
            return exit_status_of(error);
        }
        return 0;
    };
    EXPECT_EQ(status({}), 1);
    EXPECT_EQ(status({.size = kHd}), 78);
}

/// A USB camera's lists. Each size also has a slow rate, which comes first.
class FakeWebcam final : public v4l2::Node {
public:
    struct Mode {
        Size size;
        uint32_t fps;
    };
    using Formats = std::vector<std::pair<uint32_t, std::vector<Mode>>>;

    FakeWebcam(const char* card, const char* driver, Formats formats)
        : Node({}, {.card = card, .driver = driver}), formats_(std::move(formats))
    {
    }

    int call(unsigned long request, void* argument) override
    {
        switch (request) {
        case VIDIOC_ENUM_FMT: return list(*static_cast<v4l2_fmtdesc*>(argument));
        case VIDIOC_ENUM_FRAMESIZES: return list(*static_cast<v4l2_frmsizeenum*>(argument));
        case VIDIOC_ENUM_FRAMEINTERVALS: return list(*static_cast<v4l2_frmivalenum*>(argument));
        default: ADD_FAILURE() << "the camera was changed"; return ENOTTY;
        }
    }

private:
    const std::vector<Mode>& modes(uint32_t fourcc) const
    {
        return std::ranges::find(formats_, fourcc, &Formats::value_type::first)->second;
    }

    int list(v4l2_fmtdesc& entry) const
    {
        if (entry.index >= formats_.size())
            return EINVAL;
        entry.pixelformat = formats_[entry.index].first;
        return 0;
    }

    int list(v4l2_frmsizeenum& entry) const
    {
        if (entry.index >= modes(entry.pixel_format).size())
            return EINVAL;
        const auto [width, height] = modes(entry.pixel_format)[entry.index].size;
        entry.type = V4L2_FRMSIZE_TYPE_DISCRETE;
        entry.discrete = {static_cast<uint32_t>(width), static_cast<uint32_t>(height)};
        return 0;
    }

    int list(v4l2_frmivalenum& entry) const
    {
        const Size size{static_cast<int>(entry.width), static_cast<int>(entry.height)};
        const uint32_t fps = std::ranges::find(modes(entry.pixel_format), size, &Mode::size)->fps;
        entry.type = V4L2_FRMIVAL_TYPE_DISCRETE;
        entry.discrete = {1, entry.index == 0 ? 1 : fps};
        return entry.index < 2 ? 0 : EINVAL;
    }

    Formats formats_;
};

constexpr Size kFullHd{1920, 1080};
constexpr Size kUhd{3840, 2160};
constexpr uint32_t kYuyv = V4L2_PIX_FMT_YUYV;

/// Its model is "Cam". Its infrared half and two other cameras come before it.
std::optional<Size> smooth_size(FakeWebcam::Formats formats, std::optional<PixelFormat> format = {},
                                bool mjpeg = false)
{
    const FakeWebcam::Formats other{{kYuyv, {{{8, 8}, 60}}}};
    const FakeWebcam::Formats infrared{{V4L2_PIX_FMT_GREY, {{{8, 8}, 60}}}};
    v4l2::Survey survey;
    survey.nodes.push_back(std::make_unique<FakeWebcam>("Cam", "isp", other));
    survey.nodes.push_back(std::make_unique<FakeWebcam>("Cam 2", "uvcvideo", other));
    survey.nodes.push_back(std::make_unique<FakeWebcam>("Cam®", "uvcvideo", infrared));
    survey.nodes.push_back(std::make_unique<FakeWebcam>("Cam®", "uvcvideo", std::move(formats)));
    return v4l2::smooth_webcam_size(survey, "Cam", {.format = format, .mjpeg = mjpeg});
}

TEST(WebcamSize, IsTheLargestThatIsSmoothInAFormatThatCanBeRead)
{
    EXPECT_EQ(smooth_size({{V4L2_PIX_FMT_MJPEG, {{kFullHd, 30}}},
                           {kYuyv, {{{320, 240}, 60}, {kVga, 30}, {kHd, 10}, {kFullHd, 5}}}}),
              kVga);
    EXPECT_EQ(smooth_size({{kYuyv, {{kUhd, 30}, {kFullHd, 30}, {kHd, 60}}}}), kFullHd);

    const FakeWebcam::Formats two{{kYuyv, {{kVga, 30}, {kHd, 15}}}, {V4L2_PIX_FMT_NV12, {{kHd, 30}}}};
    EXPECT_EQ(smooth_size(two), kHd);
    EXPECT_EQ(smooth_size(two, Yuyv), kVga);
    EXPECT_EQ(smooth_size(two, Rgb24), kHd);
}

TEST(WebcamSize, IsOtherwiseTheNearestToThat)
{
    EXPECT_EQ(smooth_size({{kYuyv, {{kHd, 5}, {kVga, 15}, {{320, 240}, 15}}}}), kVga);
    EXPECT_EQ(smooth_size({{kYuyv, {{{4096, 3072}, 30}, {kUhd, 30}}}}), kUhd);
    EXPECT_EQ(smooth_size({{V4L2_PIX_FMT_MJPEG, {{kHd, 30}}}}), kHd);
    EXPECT_EQ(smooth_size({{V4L2_PIX_FMT_H264, {{kHd, 30}}}}), std::nullopt);
}

TEST(WebcamSize, IsThatOfMjpegIfThatIsNamed)
{
    EXPECT_EQ(
        smooth_size({{kYuyv, {{kVga, 30}}}, {V4L2_PIX_FMT_MJPEG, {{kUhd, 30}, {kFullHd, 30}}}}, {}, true),
        kFullHd);
}

} // namespace
} // namespace ungrain::test
