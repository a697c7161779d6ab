#include <csignal>
#include <numeric>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "daemon/pipeline/pipeline.h"
#include "daemon/service/supervisor.h"
#include "daemon/sinks/file_sink.h"
#include "tests/daemon/fakes.h"

namespace ungrain::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr Size kSize{34, 18};
constexpr size_t kFrameBytes = kSize.area() * 3 / 2;

class PipelineTest : public testing::Test {
protected:
    void make(const std::vector<Sink*>& sinks, bool lossless, std::optional<uint64_t> limit = {})
    {
        sinks_ = sinks;
        const auto on_end = [this](std::exception_ptr error) {
            error_ = std::move(error);
            ended_ = true;
        };
        pipeline_.emplace(
            device(), ChainConfig{}, sinks,
            Pipeline::Options{lossless, limit, [this](const Format&, Size) { ready_ = true; }, {}, on_end});
        configure(kSize);
    }

    void configure(Size size)
    {
        size_ = size;
        pipeline_->configure({size});
        ASSERT_TRUE(eventually([&] { return ready_.exchange(false); }));
        for (Sink* sink : sinks_)
            sink->start({size});
    }

    void push(int value, uint64_t missed = 0) { pipeline_->push(camera_->frame(size_, value), missed); }

    /// Waits until the worker is done with every frame so far.
    void settle(uint64_t frames)
    {
        ASSERT_TRUE(eventually([&] { return pipeline_->statistics().frames == frames; }));
    }

    void finish()
    {
        pipeline_->drain();
        ASSERT_TRUE(eventually([&] { return ended_.load(); }));
        EXPECT_EQ(camera_->lent, 0);
        for (Sink* sink : sinks_) {
            sink->stop();
            ASSERT_TRUE(eventually([&] { return sink->stopped(); }));
        }
    }

    Scratch scratch_;
    FakeSink memory_{true, PixelFormat::I420};
    FakeSink display_{false};
    FakeSink second_display_{false};
    std::optional<FileSink> file_;
    std::shared_ptr<FakeCamera> camera_ = std::make_shared<FakeCamera>();
    std::vector<Sink*> sinks_;
    Size size_;
    std::atomic<bool> ready_ = false;
    std::atomic<bool> ended_ = false;
    std::exception_ptr error_;
    std::optional<Pipeline> pipeline_;
};

TEST_F(PipelineTest, NewestFrameWinsAndLossesAreCounted)
{
    make({&memory_}, false);
    memory_.held = true;
    push(1);
    ASSERT_TRUE(eventually([&] { return memory_.acquired == 1; }));
    push(2);
    push(3, 5);
    push(4);
    EXPECT_EQ(camera_->lent, 2) << "one in work and one waiting";
    memory_.release();
    finish();

    EXPECT_THAT(memory_.values(), ElementsAre(1, 4));
    EXPECT_EQ(pipeline_->statistics().frames, 2);
    EXPECT_EQ(pipeline_->statistics().superseded, 2);
    EXPECT_EQ(pipeline_->statistics().missed, 5);
}

TEST_F(PipelineTest, StageTimesAreKnownWhileAFrameIsInWork)
{
    make({&memory_}, true);
    for (const int value : {1, 2, 3})
        push(value);
    settle(3);
    memory_.held = true;
    push(4);
    EXPECT_TRUE(eventually([&] { return memory_.acquired == 4; }));
    const Profile early = pipeline_->statistics().profile;
    memory_.release();
    push(5);
    finish();

    ASSERT_EQ(early.costs.size(), 1);
    EXPECT_EQ(early.frames, 3);
    const Profile last = pipeline_->statistics().profile;
    EXPECT_EQ(last.frames, 5);
    EXPECT_EQ(last.costs[0].meter.launches / last.frames, early.costs[0].meter.launches / early.frames);
    EXPECT_GT(last.own_work, early.own_work);
}

TEST_F(PipelineTest, LosslessModeKeepsEveryFrameInOrder)
{
    make({&memory_}, true);
    std::vector<int> values(100);
    std::iota(values.begin(), values.end(), 0);
    for (const int value : values)
        push(value);
    finish();
    EXPECT_EQ(memory_.values(), values);
}

TEST_F(PipelineTest, FrameLimitEndsTheWorkerAndFreesTheSource)
{
    make({&memory_}, true, 2);
    for (int value = 1; value <= 6; ++value)
        push(value);
    finish();
    EXPECT_THAT(memory_.values(), ElementsAre(1, 2));
}

TEST_F(PipelineTest, ChainWritesIntoTheDisplayOnlyWhenNoOtherSinkMustReadIt)
{
    make({&display_, &memory_}, true);
    push(7);
    settle(1);
    EXPECT_EQ(display_.direct, 0);
    EXPECT_EQ(memory_.direct, 1);

    memory_.absent = true;
    push(8);
    finish();
    EXPECT_EQ(display_.direct, 1);
    EXPECT_THAT(display_.values(), ElementsAre(7, 8));
    EXPECT_THAT(memory_.values(), ElementsAre(7));
}

TEST_F(PipelineTest, TwoDisplaysAreFedFromASpareBuffer)
{
    make({&display_, &second_display_}, true);
    push(9);
    finish();
    EXPECT_EQ(display_.direct + second_display_.direct, 0);
    EXPECT_THAT(display_.values(), ElementsAre(9));
    EXPECT_THAT(second_display_.values(), ElementsAre(9));
}

TEST_F(PipelineTest, AFailureIsReportedAndReturnsEveryLease)
{
    make({&memory_}, true);
    pipeline_->push(camera_->frame(kSize, 1, true));
    push(2);
    push(3);
    finish();
    ASSERT_TRUE(error_);
    EXPECT_THROW(std::rethrow_exception(error_), Error);
    EXPECT_THAT(memory_.values(), ElementsAre());
    EXPECT_TRUE(memory_.acquire());
}

TEST(Watchdog, IsFedOnlyWhileTheWorkerIsIdleOrAdvancing)
{
    using Kind = Pipeline::Activity::Kind;
    const Clock::time_point start;
    EXPECT_TRUE(is_advancing({Kind::Idle, start}, start + 24h, 2s));
    EXPECT_TRUE(is_advancing({Kind::Processing, start}, start + 1s, 2s));
    EXPECT_FALSE(is_advancing({Kind::Processing, start}, start + 3s, 2s));
    EXPECT_TRUE(is_advancing({Kind::Compiling, start}, start + 1min, 2s));
    EXPECT_FALSE(is_advancing({Kind::Compiling, start}, start + 1h, 2s));
}

class PipelineWithAFile : public PipelineTest {
protected:
    void open(const std::string& name, bool lossless = true)
    {
        // The writer inherits this, as it does in the daemon.
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, SIGPIPE);
        sigaddset(&signals, SIGXFSZ);
        pthread_sigmask(SIG_BLOCK, &signals, nullptr);
        make({&file_.emplace(device(), scratch_ / name, lossless), &memory_}, lossless);
    }
};

TEST_F(PipelineWithAFile, AFullDiskLeavesWholeFramesAndTheOtherSinkGoesOn)
{
    open("out.nv12");
    rlimit usual{};
    ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
    const rlimit small{kFrameBytes * 5 / 2, usual.rlim_max};
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
    for (const char value : {'a', 'b', 'c', 'd'})
        push(value);
    finish();
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);

    EXPECT_EQ(scratch_.read("out.nv12"), std::string(kFrameBytes, 'a') + std::string(kFrameBytes, 'b'));
    EXPECT_TRUE(file_->status().failed);
    EXPECT_EQ(file_->status().unavailable, 2);
    EXPECT_EQ(memory_.values().size(), 4);
}

TEST_F(PipelineWithAFile, AReaderThatStallsHoldsUpNothingElse)
{
    ASSERT_EQ(mkfifo((scratch_ / "fifo").c_str(), 0600), 0);
    const UniqueFd reader(::open((scratch_ / "fifo").c_str(), O_RDONLY | O_NONBLOCK));
    open("fifo", false);
    configure({1024, 768}); // More than a pipe holds.
    constexpr int kFrames = 20;
    for (int i = 1; i <= kFrames; ++i) {
        push(i);
        settle(i);
    }
    EXPECT_EQ(memory_.values().size(), kFrames);
    EXPECT_EQ(file_->status().delivered, 0);
    EXPECT_GT(file_->status().too_slow, 0);
}

} // namespace
} // namespace ungrain::test
