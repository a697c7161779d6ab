#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/exit_status.h"
#include "daemon/sources/v4l2/capture.h"
#include "daemon/sources/v4l2/webcam.h"
#include "settings/config.h"
#include "tests/daemon/fake_v4l2.h"
#include "tests/daemon/loop_fixture.h"
#include "tests/support/jpeg.h"

namespace ungrain::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Named = std::vector<CameraControl>;

class V4l2Capture : public LoopTest, private CaptureSession::Listener {
protected:
    void start(const CameraConfig& config = {})
    {
        capture_ = std::make_unique<v4l2::Capture>(device(), loop_, std::move(node_), config,
                                                   static_cast<Listener&>(*this));
        capture_->start();
    }
    void await_frames(size_t count)
    {
        EXPECT_TRUE(run_until([&] { return frames_.size() >= count || !capture_; }));
    }

    std::unique_ptr<FakeDriver> node_ = std::make_unique<FakeDriver>();
    FakeDriver& driver_ = *node_;
    std::unique_ptr<v4l2::Capture> capture_;
    const Picture picture_ = make_picture(FakeDriver::kSize, Content::Static, 1);
    std::vector<Lease<InputBuffer>> frames_;
    std::vector<uint64_t> missed_;
    uint64_t damaged_ = 0;
    std::string failure_;

private:
    void on_frame(Lease<InputBuffer> frame, uint64_t missed) override
    {
        frames_.push_back(std::move(frame));
        missed_.push_back(missed);
    }
    void on_damage(uint64_t frames, std::string_view /*why*/) override { damaged_ += frames; }
    void on_failure(const std::string& why) override
    {
        failure_ = why;
        capture_.reset();
    }
};

TEST_F(V4l2Capture, FollowsEachPlanesStrideAndEachFramesDataOffset)
{
    start();
    for (const uint32_t offset : {0, 128, 2000, 64, 0, 128}) {
        const Picture picture = make_picture(FakeDriver::kSize, Content::Static, offset + missed_.size());
        driver_.shoot(picture, {.data_offset = offset});
        await_frames(1);
        EXPECT_TRUE(picture_in(*frames_.at(0)) == picture) << offset;
        frames_.clear();
        EXPECT_TRUE(run_until([&] { return driver_.queued.size() == 3; }));
    }
}

TEST_F(V4l2Capture, CountsLostDamagedAndShortFrames)
{
    start();
    driver_.shoot(picture_, {.sequence = 0xFFFFFFFE});
    driver_.shoot(picture_, {.sequence = 0xFFFFFFFF, .flags = V4L2_BUF_FLAG_ERROR});
    driver_.shoot(picture_, {.sequence = 0, .bytes_used = 4 * 96 + 41});
    ASSERT_TRUE(run_until([&] { return driver_.queued.size() == 2; }));
    driver_.shoot(picture_, {.sequence = 3, .bytes_used = 4 * 96 + 42});
    driver_.shoot(picture_, {.sequence = 1});
    await_frames(3);
    EXPECT_THAT(missed_, ElementsAre(0, 4, 0));
    EXPECT_EQ(damaged_, 2);

    const FrameInfo info = frames_.at(1)->enqueue_upload().info;
    device().finish();
    EXPECT_EQ(info.sequence, 3);
    EXPECT_EQ(info.timestamp_ns, 7'000'005'000);
    EXPECT_FALSE(info.gain || info.exposure_us);
}

TEST_F(V4l2Capture, AFrameOutlastsAnUnpluggedCamera)
{
    start();
    driver_.shoot(picture_, {});
    await_frames(1);
    driver_.shoot(picture_, {});
    driver_.failures[VIDIOC_DQBUF] = ENODEV;
    await_frames(2);
    EXPECT_EQ(failure_, "isp was unplugged");
    EXPECT_TRUE(picture_in(*frames_.at(0)) == picture_);
}

TEST_F(V4l2Capture, DecodesMjpegAndCountsItsDamage)
{
    driver_.format.colorspace = V4L2_COLORSPACE_REC709;
    start({.mjpeg = true});
    EXPECT_EQ(capture_->facts().format.input_name(), "mjpeg");
    EXPECT_EQ(capture_->facts().format.color, (ColorSpace{Matrix::Bt601, Range::Full}));
    const std::string jpeg = without_tables(make_jpeg(FakeDriver::kSize, 3));
    uint32_t sequence = 0;
    for (const std::string& bad : {jpeg.substr(0, 200), make_jpeg({64, 32}), std::string()}) {
        driver_.shoot(bad, {.sequence = sequence++});
        ASSERT_TRUE(run_until([&] { return damaged_ == sequence; }));
    }
    driver_.shoot(jpeg, {.sequence = 5, .data_offset = 64});
    await_frames(1);
    EXPECT_THAT(missed_, ElementsAre(5));
    EXPECT_EQ(driver_.queued.size(), 3);

    capture_.reset();
    EXPECT_EQ(frames_.at(0)->enqueue_upload().info.sequence, 5);
    const Picture picture = picture_in(*frames_.at(0));
    EXPECT_NEAR(picture[0].values.back(), jpeg_scene(3, 0, 41.5, 9.5), 1.5);
    EXPECT_NEAR(picture[2].values.back(), jpeg_scene(3, 2, 41, 9), 1.5);
}

TEST_F(V4l2Capture, TheNewestMjpegFrameWinsAndTheOthersAreCounted)
{
    start({.mjpeg = true});
    const std::string jpeg = make_jpeg(FakeDriver::kSize);
    for (uint32_t sequence = 0; sequence < 10; ++sequence) {
        driver_.shoot(jpeg, {.sequence = sequence});
        // The decoder has four buffers, and then waits for one.
        ASSERT_TRUE(
            run_until([&] { return driver_.queued.size() == 3 && frames_.size() > std::min(sequence, 3U); }));
    }
    frames_.clear();
    await_frames(1);
    EXPECT_THAT(missed_, ElementsAre(0, 0, 0, 0, 5));
    EXPECT_EQ(frames_.at(0)->enqueue_upload().info.sequence, 9);
    device().finish();
}

TEST_F(V4l2Capture, SaysWhyItCannotStart)
{
    const std::tuple<unsigned long, int, const char*> cases[] = {
        {VIDIOC_S_FMT, EBUSY, "in use by another"},
        {VIDIOC_REQBUFS, ENOMEM, "allocate buffers"},
        {VIDIOC_EXPBUF, ENOTTY, "cannot export"},
        {VIDIOC_EXPBUF, EINVAL, "cannot export"},
        {VIDIOC_STREAMON, ENOSPC, "a USB bus of its own"},
        {VIDIOC_STREAMON, EIO, "failed to start: "},
        {VIDIOC_STREAMON, EPIPE, "media-ctl"}};
    for (const auto& [request, code, text] : cases) {
        node_ = std::make_unique<FakeDriver>();
        node_->failures[request] = code;
        EXPECT_THAT([&] { start(); }, ThrowsMessage<Error>(HasSubstr(text)));
    }
}

TEST(V4l2Format, WhatCannotBeReadIsRefused)
{
    FakeDriver driver;
    driver.format.field = V4L2_FIELD_SEQ_TB;
    EXPECT_THAT([&] { v4l2::configure(driver, {}); }, ThrowsMessage<ConfigError>(HasSubstr("fields")));
    driver.fourccs = {V4L2_PIX_FMT_H264, V4L2_PIX_FMT_Y10, V4L2_PIX_FMT_Y16_BE};
    EXPECT_THAT([&] { v4l2::configure(driver, {}); },
                ThrowsMessage<ConfigError>(HasSubstr("it offers H264, Y10, Y16-BE, and")));
}

TEST(V4l2Format, TheColourSpaceImpliesWhatTheDriverLeavesOpen)
{
    const auto color = [](uint32_t space, uint8_t encoding = 0, uint8_t quantization = 0) {
        FakeDriver driver;
        driver.format.colorspace = space;
        driver.format.ycbcr_enc = encoding;
        driver.format.quantization = quantization;
        return v4l2::configure(driver, {}).format.color;
    };
    EXPECT_EQ(color(V4L2_COLORSPACE_SRGB), (ColorSpace{Matrix::Bt601, Range::Limited}));
    EXPECT_EQ(color(V4L2_COLORSPACE_JPEG), (ColorSpace{Matrix::Bt601, Range::Full}));
    EXPECT_EQ(color(V4L2_COLORSPACE_REC709), (ColorSpace{Matrix::Bt709, Range::Limited}));
    EXPECT_EQ(color(V4L2_COLORSPACE_REC709, V4L2_YCBCR_ENC_601, V4L2_QUANTIZATION_FULL_RANGE),
              (ColorSpace{Matrix::Bt601, Range::Full}));
}

TEST(V4l2Format, TheRateIsTheDriversUnlessItHasNone)
{
    FakeDriver driver;
    driver.fps = 5;
    EXPECT_EQ(v4l2::configure(driver, {}).format.rate, frame_rate(30));
    EXPECT_EQ(driver.fps, 30);
    v4l2::Stream stream = v4l2::configure(driver, {.fps = 12});
    EXPECT_TRUE(stream.sets_rate);
    EXPECT_EQ(stream.format.rate, frame_rate(10));

    driver.failures[VIDIOC_S_PARM] = ENOTTY;
    EXPECT_EQ(v4l2::configure(driver, {.fps = 25}).format.rate, frame_rate(10));

    driver.failures[VIDIOC_G_PARM] = ENOTTY;
    EXPECT_EQ(v4l2::configure(driver, {}).format.rate, frame_rate(10));
    stream = v4l2::configure(driver, {.fps = 12});
    EXPECT_FALSE(stream.sets_rate);
    EXPECT_EQ(stream.format.rate, frame_rate(12));

    driver.failures[VIDIOC_ENUM_FRAMEINTERVALS] = ENOTTY;
    EXPECT_FALSE(v4l2::configure(driver, {}).format.rate);
}

TEST(V4l2Format, AWebcamTellsTheRateThatLibcameraLeftItAt)
{
    const auto rate = [](std::initializer_list<uint32_t> webcams, PixelFormat format = PixelFormat::Nv12) {
        v4l2::Survey survey;
        for (const uint32_t fps : webcams) {
            auto driver = std::make_unique<FakeDriver>(
                v4l2::Identity{.card = "Cam", .driver = "uvcvideo", .multiplanar = true});
            v4l2::configure(*driver, {.fps = fps});
            survey.nodes.push_back(std::move(driver));
        }
        return v4l2::webcam_rate(survey, "Cam", {.format = format}, FakeDriver::kSize);
    };
    EXPECT_EQ(rate({10}), frame_rate(10));
    EXPECT_EQ(rate({10, 10}), frame_rate(10));
    EXPECT_FALSE(rate({10, 15}));
    EXPECT_FALSE(rate({10}, PixelFormat::Yuyv));
}

TEST_F(V4l2Capture, CropsTheSensorToThePicturesShape)
{
    driver_.sensor = Size{840, 630};
    driver_.crop = {0, 0, *driver_.sensor};
    driver_.crop_resets_size = true;
    start();
    const Rect middle{0, 214, {840, 200}};
    EXPECT_EQ(driver_.crop, middle);
    EXPECT_EQ(driver_.format.width, FakeDriver::kSize.width);
    EXPECT_EQ(capture_->facts().format.size, FakeDriver::kSize);
    EXPECT_EQ(capture_->facts().crop, (SensorCrop{middle, *driver_.sensor}));
}

TEST(V4l2Format, ACropIsReplacedOnlyIfItWouldStretch)
{
    FakeDriver driver;
    driver.sensor = Size{1000, 100};
    const auto crop_after = [&](Rect before) {
        driver.crop = before;
        EXPECT_EQ(v4l2::configure(driver, {}).format.size, FakeDriver::kSize);
        return driver.crop;
    };
    const Rect zoom{10, 20, {210, 50}};
    const Rect square{0, 0, {100, 100}};
    EXPECT_EQ(crop_after(zoom), zoom);
    EXPECT_EQ(crop_after(square), (Rect{290, 0, {420, 100}}));
    driver.pixel_aspect = {54, 59};
    EXPECT_EQ(crop_after(square), square);
    driver.pixel_aspect = {1, 1};
    driver.failures[VIDIOC_S_SELECTION] = EINVAL;
    EXPECT_EQ(crop_after(square), square);
}

TEST(V4l2Controls, AreSetInOrderAndUndoneWhenNoLongerNamed)
{
    FakeDriver driver;
    auto expected = driver.values;
    v4l2::Controls controls(driver);
    controls.replace(Named{{"auto_exposure", {"Manual Mode"}},
                           {"exposure_time_absolute", {"50000"}},
                           {"white_balance_automatic", {"false"}},
                           {"brightness", {"-5"}},
                           {"sharpness", {"6"}}});
    EXPECT_THAT(driver.values,
                ElementsAre(testing::Pair(V4L2_CID_BRIGHTNESS, -5),
                            testing::Pair(V4L2_CID_AUTO_WHITE_BALANCE, 0),
                            testing::Pair(V4L2_CID_SHARPNESS, 6), testing::Pair(V4L2_CID_EXPOSURE_AUTO, 1),
                            testing::Pair(V4L2_CID_EXPOSURE_ABSOLUTE, 50000)));
    EXPECT_EQ(controls.exposure(), 5s);

    controls.replace({});
    expected[V4L2_CID_SHARPNESS] = 1;
    EXPECT_EQ(driver.values, expected);
    EXPECT_EQ(controls.exposure(), 0s);
}

TEST(V4l2Controls, AMistakeChangesNothingAndSaysWhatIsAllowed)
{
    const std::pair<CameraControl, const char*> mistakes[] = {
        {{"Brightness", {"0"}},
         "it has auto_exposure, brightness, exposure_time_absolute, sharpness, white_"},
        {{"brightness", {"25"}}, "from -10 to 20 in steps of 5"},
        {{"brightness", {"1"}}, "in steps of 5"},
        {{"brightness", {"5.0"}}, "an integer"},
        {{"brightness", {"5", "5"}}, "one value"},
        {{"auto_exposure", {"2"}}, "one of 1 (manual_mode), 3 (aperture_priority_mode), not '2'"},
        {{"white_balance_automatic", {"2"}}, "true or false"},
        {{"exposure_time_absolute", {"200"}}, "refused by the driver"},
    };
    for (auto [mistake, text] : mistakes) {
        mistake.where = "my.yaml:3:5";
        const Named named{{"sharpness", {"7"}}, mistake};
        FakeDriver driver;
        const auto before = driver.values;
        EXPECT_THAT([&] { v4l2::Controls(driver).replace(named); },
                    ThrowsMessage<ConfigError>(AllOf(HasSubstr("my.yaml:3:5: "), HasSubstr(text))));
        EXPECT_EQ(driver.values, before);
    }
}

TEST(V4l2Node, IsFoundByNameCardOrBus)
{
    const auto choose = [](const std::string& name) {
        v4l2::Survey survey;
        for (const v4l2::Identity& identity : {v4l2::Identity{"0", "main_raw", "cif", "", "platform:cif"},
                                               v4l2::Identity{"1", "main", "isp_v6", "", "platform:isp0"},
                                               v4l2::Identity{"2", "main", "isp_v6", "", "platform:isp1"}})
            survey.nodes.push_back(std::make_unique<FakeDriver>(identity));
        return v4l2::choose_node(std::move(survey), name)->identity().path;
    };
    EXPECT_EQ(choose(""), "0");
    EXPECT_EQ(choose("main"), "1");
    EXPECT_EQ(choose("isp_v6"), "1");
    EXPECT_EQ(choose("isp1"), "2");
    EXPECT_EQ(choose("main (platform:isp1)"), "2");
    EXPECT_THAT([&] { choose("self"); },
                ThrowsMessage<Error>(HasSubstr("among main_raw (platform:cif), main (")));
    EXPECT_THAT([] { v4l2::choose_node({.forbidden = {"/dev/video0"}}, ""); },
                ThrowsMessage<Error>(HasSubstr("group 'video'")));
}

TEST(V4l2Node, AnotherKindOfFileIsAMistakeButAMissingOneIsNot)
{
    EXPECT_THROW(v4l2::open_node(UNGRAIN_SOURCE_DIR "/README.md"), ConfigError);
    EXPECT_THAT([] { v4l2::open_node(UNGRAIN_BIN_DIR "/absent"); },
                testing::Throws<Error>(
                    testing::ResultOf([](const Error& error) { return exit_status_of(error); }, 1)));
}

// A pseudo-terminal without its master hangs up as a node without its camera does.
TEST(V4l2Node, AnOpenDeviceThatHasGoneIsNoticed)
{
    UniqueFd master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    ASSERT_EQ(unlockpt(master.get()), 0);
    UniqueFd device(open(ptsname(master.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
    struct stat status {};
    ASSERT_EQ(fstat(device.get(), &status), 0);
    const unsigned kind = major(status.st_rdev);

    EXPECT_FALSE(v4l2::holds_removed_device(kind));
    master = {};
    EXPECT_TRUE(v4l2::holds_removed_device(kind));
    EXPECT_FALSE(v4l2::holds_removed_device());
    device = {};
    EXPECT_FALSE(v4l2::holds_removed_device(kind));
}

} // namespace
} // namespace ungrain::test
