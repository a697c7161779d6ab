#include <limits>

#include <gmock/gmock.h>

#include "base/error.h"
#include "daemon/pipeline/pool.h"
#include "daemon/sources/camera/retrying_source.h"
#include "settings/config.h"
#include "tests/daemon/loop_fixture.h"

namespace ungrain::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Controls = std::vector<CameraControl>;

const Controls kDim{{"Brightness", {"1"}}};
const Controls kBright{{"Brightness", {"9"}}};
const Controls kUnknown{{"Brightness", {"5"}}, {"Sparkle", {"1"}}};

struct Blank final : InputBuffer {
    const Frame& enqueue_upload() override { return frame; }
    Frame frame;
};

/// What the test decides about the camera, and what it sees of it.
struct Camera {
    std::string name = "fake";
    bool present = true;
    bool has_nv12 = true;
    bool starts = true;
    Size size{64, 48};
    Clock::duration frame_time{};
    std::optional<Ratio> rate;
    std::optional<SensorCrop> crop;
    bool closes = true;

    std::vector<Clock::time_point> tries;
    CaptureSession::Listener* streaming = nullptr;
    Controls controls;
    int refused_closes = 0;
};

class FakeSession final : public CaptureSession {
public:
    FakeSession(Camera& camera, Listener& listener)
        : camera_(camera), listener_(listener), facts_{camera.name, {camera.size}, {"copy", 1, "a test"}, 4}
    {
        camera.tries.push_back(Clock::now());
        camera.controls = {};
        facts_.format.rate = camera.rate;
        facts_.crop = camera.crop;
        if (!camera.present)
            throw Error("there is none");
        if (!camera.has_nv12)
            throw ConfigError("no NV12");
    }
    ~FakeSession() override { camera_.streaming = nullptr; }

    const Facts& facts() const override { return facts_; }
    void set_controls(std::span<const CameraControl> controls) override
    {
        for (const CameraControl& control : controls)
            if (control.name != "Brightness")
                throw ConfigError("no control " + control.name);
        camera_.controls.assign(controls.begin(), controls.end());
    }
    void start() override
    {
        if (!camera_.starts)
            throw Error("cannot start");
        EXPECT_EQ(std::exchange(camera_.streaming, &listener_), nullptr);
    }
    Clock::duration frame_time() const override { return camera_.frame_time; }
    bool wind_down() override
    {
        camera_.refused_closes += camera_.closes ? 0 : 1;
        return camera_.closes;
    }

private:
    Camera& camera_;
    Listener& listener_;
    Facts facts_;
};

class CameraRetry : public LoopTest, private SourceListener {
protected:
    void open()
    {
        source_ = make_retrying_source(
            loop_, config_,
            [this](auto& listener) { return std::make_unique<FakeSession>(camera_, listener); }, times_);
        source_->open(*this);
    }

    void await_streaming()
    {
        if (!run_until([&] { return camera_.streaming; }))
            throw std::runtime_error("the camera was not started");
    }
    void await_tries(size_t count)
    {
        EXPECT_TRUE(run_until([&] { return camera_.tries.size() >= count; }));
    }
    void send_frame() { camera_.streaming->on_frame(pool_->take().as<InputBuffer>(), 0); }
    void await_frames(int count)
    {
        for (const int end = frames_ + count; frames_ < end; loop_.dispatch()) {
            await_streaming();
            send_frame();
        }
    }
    void unplug()
    {
        camera_.present = false;
        camera_.streaming->on_failure("fake was unplugged");
    }

    Camera camera_;
    CameraConfig config_;
    RetryTimes times_{1ms, 2ms, 4ms, 1h, 1h, 1ms, 1h};
    std::unique_ptr<Source> source_;

    std::vector<Size> sizes_;
    std::vector<std::string> reasons_;
    int frames_ = 0;
    uint64_t missed_ = 0;

private:
    void on_format(const Format& format) override
    {
        sizes_.push_back(format.size);
        loop_.post([this] { source_->start(); });
    }
    void on_waiting(const std::string& why) override { reasons_.push_back(why); }
    void on_frame(Lease<InputBuffer>, uint64_t missed) override
    {
        ++frames_;
        missed_ += missed;
    }
    void on_end(std::exception_ptr) override { ADD_FAILURE() << "a camera has no end"; }

    std::shared_ptr<Pool<Blank>> pool_ = std::make_shared<Pool<Blank>>(1);
};

TEST_F(CameraRetry, ACamerasNameCannotBeginALineOfTheLog)
{
    camera_.name = "a\nb\x1b";
    open();
    EXPECT_EQ(times_logged(R"(camera a\nb\x1b: 64x48)"), 1);
}

TEST_F(CameraRetry, WaitsForALateCamera)
{
    camera_.present = false;
    open();
    await_tries(5);
    EXPECT_THAT(reasons_, testing::Each("waiting for a camera: there is none"));
    EXPECT_EQ(source_->status().hop.route, "");

    camera_.present = true;
    await_frames(3);
    EXPECT_EQ(source_->status().name, "fake");
    EXPECT_EQ(source_->status().hop.route, "copy");
    EXPECT_EQ(source_->status().restarts, 0);
}

TEST_F(CameraRetry, RestartsAStalledCameraAndSaysLittle)
{
    times_.stall = 20ms;
    open();
    await_frames(10);
    await_tries(5);
    EXPECT_THAT(reasons_, testing::Each(HasSubstr("fake delivers no frames")));
    EXPECT_EQ(source_->status().restarts, 4);
    EXPECT_EQ(sizes_.size(), 1) << "a camera without frames was called back";
    EXPECT_EQ(times_logged("\n"), 2);
    await_frames(3);
}

TEST_F(CameraRetry, CountsDamageAcrossRestartsAndSaysWhenThereIsNothingElse)
{
    times_.stall = 20ms;
    open();
    for (size_t run = 1; run <= 2; ++run) {
        await_streaming();
        camera_.streaming->on_damage(3, "it is cut off");
        await_tries(run + 1);
    }
    EXPECT_THAT(reasons_.at(0), HasSubstr("fake delivers only damaged frames"));
    EXPECT_EQ(source_->status().damaged, 6);
    EXPECT_EQ(times_logged("it is cut off"), 1);
}

TEST_F(CameraRetry, BacksOffFromACameraThatKeepsFailing)
{
    times_.longest_retry = 1h;
    open();
    for (size_t i = 0; i < 7; ++i) {
        await_frames(2);
        const auto failed = Clock::now();
        camera_.streaming->on_failure("fake cancelled its frames");
        await_tries(i + 2);
        // The loop counts from when it last woke, which is after the try before.
        EXPECT_GE(camera_.tries.back() - std::min(failed, camera_.tries[i]), (1 << i) * 1ms - 1ms);
    }
    EXPECT_EQ(times_logged("camera fake"), 1);
}

TEST_F(CameraRetry, TheBackOffIsBounded)
{
    camera_.present = false;
    open();
    await_tries(40);
    camera_ = {.starts = false};
    await_tries(40);
    EXPECT_THAT(reasons_.back(), HasSubstr("cannot start"));
}

TEST_F(CameraRetry, AHealthyRunEndsTheBackOff)
{
    times_.longest_retry = 1h;
    times_.healthy = 1ms;
    open();
    for (int i = 0; i < 30; ++i) { // Else these would take days.
        await_frames(1);
        run_ticks(5);
        send_frame();
        camera_.streaming->on_failure("fake cancelled its frames");
    }
    EXPECT_EQ(source_->status().restarts, 29);
}

TEST_F(CameraRetry, ComesBackAtAnotherSizeAndCountsTheFramesBetween)
{
    open();
    await_frames(2);
    unplug();
    await_tries(4);
    camera_ = {.size = {32, 24}};
    await_streaming();
    send_frame();
    send_frame();
    EXPECT_EQ(frames_, 2) << "a frame came before the chain was ready for its size";
    run_ticks(5);
    send_frame();
    EXPECT_EQ(frames_, 3);
    EXPECT_EQ(missed_, 2);
    EXPECT_THAT(sizes_, ElementsAre(Size{64, 48}, Size{32, 24}));
    EXPECT_EQ(times_logged("camera fake: 32x24"), 1);
}

TEST_F(CameraRetry, ALongExposureIsNoStall)
{
    times_.stall = 10ms;
    camera_.frame_time = 5s;
    open();
    await_streaming();
    run_ticks(50);
    await_frames(1);
    camera_.frame_time = 0s; // The frame under way still has the long one.
    source_->set_controls(kBright);
    run_ticks(50);
    EXPECT_THAT(reasons_, testing::IsEmpty());

    await_frames(2);
    EXPECT_TRUE(run_until([&] { return !reasons_.empty(); }));
}

TEST_F(CameraRetry, AnExposureSetLiveIsNoStall)
{
    times_.stall = 10ms;
    open();
    await_frames(1);
    camera_.frame_time = 5s;
    source_->set_controls(kDim);
    run_ticks(50);
    EXPECT_THAT(reasons_, testing::IsEmpty());
}

TEST_F(CameraRetry, ALowRateIsNoStall)
{
    times_.stall = 10ms;
    config_.fps = 0.2;
    open();
    await_frames(1);
    run_ticks(50);
    EXPECT_THAT(reasons_, testing::IsEmpty());
    EXPECT_EQ(times_logged("source.fps only labels"), 1);
}

TEST_F(CameraRetry, StopsAtOnceWhileWaiting)
{
    open();
    await_frames(1);
    EXPECT_FALSE(source_->stopped());
    unplug();
    source_->stop();
    EXPECT_TRUE(source_->stopped());
    run_ticks(20);
    EXPECT_EQ(camera_.tries.size(), 1);
}

TEST_F(CameraRetry, TheLoopRunsWhileAFailedCameraWindsDown)
{
    open();
    await_frames(1);
    camera_.closes = false;
    camera_.streaming->on_failure("fake cancelled its frames");
    ASSERT_TRUE(run_until([&] { return camera_.refused_closes >= 5; }));
    EXPECT_TRUE(camera_.streaming) << "it was destroyed too early";
    EXPECT_EQ(camera_.tries.size(), 1) << "it was opened twice at once";
    EXPECT_THAT(reasons_, ElementsAre(HasSubstr("cancelled")));

    camera_.closes = true;
    await_tries(2);
    await_frames(1);
}

TEST_F(CameraRetry, AStopDoesNotBlockOnACameraThatWindsDown)
{
    open();
    await_frames(1);
    camera_.closes = false;
    source_->stop();
    ASSERT_TRUE(run_until([&] { return camera_.refused_closes >= 3; }));
    EXPECT_FALSE(source_->stopped());
    camera_.closes = true;
    EXPECT_TRUE(run_until([&] { return source_->stopped(); }));
    EXPECT_FALSE(camera_.streaming);
}

TEST_F(CameraRetry, WindingDownIsBounded)
{
    times_.longest_close = 20ms;
    open();
    await_frames(1);
    camera_.closes = false;
    unplug();
    await_tries(2);
}

TEST_F(CameraRetry, LogsTheRateAndTheCrop)
{
    config_.fps = 30;
    camera_.rate = Ratio{10, 1};
    camera_.crop = SensorCrop{{680, 692, {1920, 1080}}, {3280, 2464}};
    open();
    EXPECT_EQ(times_logged("4 buffers, 10 fps\n"), 1);
    EXPECT_EQ(times_logged("camera crop: 1920x1080 at (680, 692) of the sensor's 3280x2464\n"), 1);
    EXPECT_EQ(times_logged("adjusted 30 fps to 10, as its rate cannot be set"), 1);
}

TEST_F(CameraRetry, UsesTheSizeThatTheCameraAdjusted)
{
    config_.size = Size{60, 50};
    open();
    EXPECT_THAT(sizes_, ElementsAre(Size{64, 48}));
    EXPECT_EQ(times_logged("the camera adjusted 60x50 to 64x48"), 1);
}

TEST_F(CameraRetry, SaysThatTheCameraAdjustedTheFormat)
{
    config_.format = PixelFormat::Yuyv;
    open();
    EXPECT_EQ(times_logged("the camera adjusted yuyv to nv12"), 1);
}

TEST_F(CameraRetry, LiveControlsAreAllOrNothingAndOutlastARestart)
{
    config_.controls = kDim;
    open();
    await_frames(1);
    EXPECT_EQ(camera_.controls, kDim);
    source_->set_controls(kBright);
    EXPECT_THROW(source_->set_controls(kUnknown), ConfigError);
    EXPECT_EQ(camera_.controls, kBright);

    camera_.streaming->on_failure("fake cancelled its frames");
    await_frames(1);
    EXPECT_EQ(camera_.controls, kBright);
    EXPECT_EQ(times_logged("Sparkle"), 0);
}

TEST_F(CameraRetry, ControlsWaitForTheCameraAndBadOnesAreSetAside)
{
    camera_.present = false;
    open();
    source_->set_controls(kBright);
    camera_.present = true;
    await_frames(1);
    EXPECT_EQ(camera_.controls, kBright);

    for (int i = 0; i < 2; ++i) {
        unplug();
        source_->set_controls(kUnknown);
        camera_.present = true;
        await_frames(1);
        EXPECT_EQ(camera_.controls, kBright);
    }
    EXPECT_EQ(times_logged("keeping the earlier camera controls: no control Sparkle"), 1);
}

TEST_F(CameraRetry, ABadConfiguredControlEndsTheDaemon)
{
    config_.controls = kUnknown;
    EXPECT_THROW(open(), ConfigError);
}

TEST_F(CameraRetry, AnUnsuitableReplacementIsWaitedOut)
{
    open();
    await_frames(1);
    unplug();
    camera_ = {.has_nv12 = false};
    await_tries(2);
    EXPECT_THAT(reasons_.back(), HasSubstr("no NV12"));
    camera_.has_nv12 = true;
    await_frames(1);
}

TEST(CaptureTime, TrustsOnlyStampsOfTheMonotonicClock)
{
    const Clock::time_point now(100s);
    EXPECT_EQ(capture_time(99960ms, 33ms, now), now - 40ms);
    EXPECT_EQ(capture_time(94s, 5s, now), now - 6s);
    using Limits = std::numeric_limits<int64_t>;
    for (const int64_t stamp : {int64_t{0}, 94'000'000'000, 101'000'000'000, Limits::min(), Limits::max()})
        EXPECT_EQ(capture_time(std::chrono::nanoseconds(stamp), 33ms, now), now) << stamp;
}

} // namespace
} // namespace ungrain::test
