// The order in which the worker queues frames and hands them on. Gates hold the device, so nothing is timed.

#include <deque>

#include <gmock/gmock.h>

#include "daemon/pipeline/pipeline.h"
#include "isp/opencl/cl.h"
#include "tests/daemon/fakes.h"

namespace ungrain::test {
namespace {

using testing::ElementsAre;

constexpr Size kSize{34, 18};

/// A flat frame on which the device starts only after open().
struct GatedInput final : InputBuffer, Pixels {
    GatedInput(int value, const FakeSink& watched) : Pixels(kSize, PixelFormat::Nv12), sink(watched)
    {
        fill(value);
    }

    const Frame& enqueue_upload() override
    {
        delivered_before = std::ssize(sink.values());
        if (broken)
            throw Error("the device is lost");
        check(clEnqueueBarrierWithWaitList(device().queue().impl().handle(), 1, &gate(), nullptr), "gating");
        shared.to_device();
        return picture;
    }
    void open()
    {
        if (!std::exchange(is_open, true))
            gate.setStatus(CL_COMPLETE);
    }
    bool queued() const { return delivered_before >= 0; }

    const FakeSink& sink;
    cl::UserEvent gate{device().impl().context};
    bool is_open = false;
    bool broken = false;
    std::atomic<ptrdiff_t> delivered_before = -1; ///< The frames that the sink had when this was queued.
};

/// Takes no buffer, and notes the sequence numbers that it is told of.
struct NotingTap final : Tap {
    TapRequest::Kind kind() const override { return TapRequest::Kind::Recording; }
    bool wants_more() const override { return true; }
    void stop(const std::string&) override {}
    bool stopped() const override { return true; }
    void wait_for_room(const std::stop_token&) override {}
    Lease<OutputBuffer> acquire() override { return {}; }
    void submit(Lease<OutputBuffer>, const FrameInfo& info, const std::shared_ptr<const LiveChain>&) override
    {
        sequences.push_back(info.sequence);
    }

    std::vector<uint64_t> sequences;
};

class Overlap : public testing::Test {
protected:
    Overlap()
    {
        for (int value = 0; value < 40; ++value)
            frames_.emplace_back(value, sink_).picture.info.sequence = value;
    }
    ~Overlap() override { open_all(); }

    /// Passes frames 0 to 2, which are timed. Frame 3 then stays in the sink's acquire() until release().
    void start(bool lossless, size_t buffers, std::optional<uint64_t> limit = {})
    {
        sink_.buffers = buffers;
        sink_.start({kSize});
        const auto on_end = [this](const std::exception_ptr& error) {
            failed_ = error != nullptr;
            ended_ = true;
        };
        pipeline_.emplace(
            device(), ChainConfig{}, std::vector<Sink*>{&sink_},
            Pipeline::Options{lossless, limit, [this](const Format&, Size) { ready_ = true; }, {}, on_end});
        pipeline_->configure({kSize});
        ASSERT_TRUE(eventually([&] { return ready_.load(); }));
        for (size_t i = 0; i < 3; ++i) {
            frames_[i].open();
            push(i);
            ASSERT_TRUE(counts(i + 1));
        }
        sink_.held = true;
        push(3);
        ASSERT_TRUE(eventually([&] { return sink_.acquired == 4; }));
    }

    /// Lets the worker queue frame 3 while frame 4 is waiting.
    void offer_two()
    {
        push(4);
        sink_.release();
    }

    void push(size_t index)
    {
        ++source_->lent;
        pipeline_->push({source_, index, frames_[index]});
    }
    bool counts(uint64_t frames)
    {
        return eventually([&] { return pipeline_->statistics().frames == frames; });
    }
    void open_all()
    {
        for (GatedInput& frame : frames_)
            frame.open();
    }
    void finish()
    {
        open_all();
        pipeline_->drain();
        ASSERT_TRUE(eventually([&] { return ended_.load(); }));
        EXPECT_EQ(source_->lent, 0);
        EXPECT_EQ(pipeline_->statistics().frames, sink_.values().size());
    }

    FakeSink sink_;
    std::deque<GatedInput> frames_;
    std::shared_ptr<FakeCamera> source_ = std::make_shared<FakeCamera>();
    std::atomic<bool> ready_ = false;
    std::atomic<bool> failed_ = false;
    std::atomic<bool> ended_ = false;
    std::optional<Pipeline> pipeline_;
};

TEST_F(Overlap, AFrameIsQueuedBehindTheRunningOneAndDoesNotHoldItUp)
{
    start(true, 2);
    offer_two();
    ASSERT_TRUE(eventually([&] { return frames_[4].queued(); }));
    EXPECT_THAT(sink_.values(), ElementsAre(0, 1, 2));

    frames_[3].open();
    ASSERT_TRUE(counts(4));
    EXPECT_THAT(sink_.values(), ElementsAre(0, 1, 2, 3));
    EXPECT_EQ(source_->lent, 1);
    EXPECT_EQ(pipeline_->activity().kind, Pipeline::Activity::Kind::Processing) << "for the watchdog";

    frames_[4].open();
    ASSERT_TRUE(counts(5)) << "the last frame needs no successor";
    EXPECT_EQ(pipeline_->activity().kind, Pipeline::Activity::Kind::Idle);
    finish();
}

TEST_F(Overlap, TimeThatFramesShareCountsOnce)
{
    start(true, 2);
    offer_two();
    ASSERT_TRUE(eventually([&] { return frames_[4].queued(); }));
    frames_[3].open();
    ASSERT_TRUE(counts(4));
    const auto before = pipeline_->statistics();
    finish();
    const auto after = pipeline_->statistics();
    EXPECT_EQ(after.busy - before.busy, after.last_end - before.last_end);
    EXPECT_EQ(after.profile.elapsed, after.busy);
}

TEST_F(Overlap, ALiveFrameCanBeReplacedUntilTheRunningOneEnds)
{
    start(false, 2);
    offer_two();
    ASSERT_TRUE(eventually([&] { return frames_[3].queued(); }));
    push(5);
    finish();
    EXPECT_THAT(sink_.values(), ElementsAre(0, 1, 2, 3, 5));
    EXPECT_EQ(frames_[5].delivered_before, 4);
}

TEST_F(Overlap, ASinkWithOneBufferLosesNothing)
{
    start(true, 1);
    offer_two();
    finish();
    EXPECT_THAT(sink_.values(), ElementsAre(0, 1, 2, 3, 4));
}

TEST_F(Overlap, ATapGetsExactlyTheFramesAfterItCame)
{
    start(true, 2);
    const auto tap = std::make_shared<NotingTap>();
    pipeline_->attach(tap);
    offer_two();
    push(5);
    finish();
    EXPECT_THAT(tap->sequences, ElementsAre(4, 5));
    EXPECT_EQ(frames_[5].delivered_before, 5);
}

TEST_F(Overlap, AFailureDoesNotCostTheFrameBefore)
{
    frames_[4].broken = true;
    start(true, 2);
    offer_two();
    finish();
    EXPECT_TRUE(failed_);
    EXPECT_THAT(sink_.values(), ElementsAre(0, 1, 2, 3));
}

TEST_F(Overlap, AStopDeliversBothFrames)
{
    start(true, 2);
    offer_two();
    ASSERT_TRUE(eventually([&] { return frames_[4].queued(); }));
    pipeline_->stop();
    finish();
    EXPECT_THAT(sink_.values(), ElementsAre(0, 1, 2, 3, 4));
}

TEST_F(Overlap, ALongRunKeepsItsOrderAndItsLimit)
{
    start(true, 2, 38);
    open_all();
    offer_two();
    for (size_t i = 5; i < frames_.size(); ++i)
        push(i);
    finish();
    ASSERT_EQ(sink_.values().size(), 38);
    for (int i = 0; i < 38; ++i)
        EXPECT_EQ(sink_.values()[i], i);
    EXPECT_EQ(frames_[17].delivered_before, 17) << "a timed frame runs alone";
    EXPECT_EQ(frames_[18].delivered_before, 18);
}

} // namespace
} // namespace ungrain::test
