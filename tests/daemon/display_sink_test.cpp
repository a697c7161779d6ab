#include <random>

#include <gmock/gmock.h>
#include <sys/eventfd.h>

#include "base/error.h"
#include "daemon/pipeline/pool.h"
#include "daemon/sinks/display_sink.h"
#include "tests/daemon/loop_fixture.h"

namespace ungrain::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

struct Picture final : OutputBuffer {
    const Frame* frame() const override { return nullptr; }
    bool readable() const override { return false; }
    void enqueue_finish(const Frame&) override {}
    int number = 0;
};

class FakeDisplay;

/// What the test decides about the monitor, and what it sees of it.
struct Monitor {
    std::string obstacle;
    bool refuses_flips = false;

    int tries = 0;
    Size size;
    FakeDisplay* display = nullptr;
};

class FakeDisplay final : public Display {
public:
    explicit FakeDisplay(Monitor& monitor) : monitor_(monitor)
    {
        check();
        EXPECT_EQ(std::exchange(monitor.display, this), nullptr);
    }
    ~FakeDisplay() override { monitor_.display = nullptr; }

    const Facts& facts() const override { return facts_; }
    Lease<OutputBuffer> light_up() override
    {
        Lease<OutputBuffer> buffer = take();
        on_screen = &*buffer;
        return buffer;
    }
    Lease<OutputBuffer> take() override { return pool_->take().as<OutputBuffer>(); }
    void flip(const OutputBuffer& buffer) override
    {
        if (monitor_.refuses_flips)
            throw Error("the display refused a frame");
        EXPECT_EQ(std::exchange(next, &buffer), nullptr) << "two flips in flight";
    }
    int fd() const override { return events_.get(); }
    bool read_flip() override
    {
        eventfd_t count = 0;
        return eventfd_read(fd(), &count) == 0;
    }
    void check() override
    {
        if (!monitor_.obstacle.empty())
            throw Error(monitor_.obstacle);
    }

    void refresh(bool tell = true)
    {
        if (!next)
            return;
        on_screen = std::exchange(next, nullptr);
        if (tell)
            eventfd_write(fd(), 1);
    }

    const OutputBuffer* on_screen = nullptr;
    const OutputBuffer* next = nullptr;

private:
    Monitor& monitor_;
    Facts facts_{"HDMI-A-1", "a fake mode", {"copy", 1, "a test"}};
    std::shared_ptr<Pool<Picture>> pool_ = std::make_shared<Pool<Picture>>(4);
    UniqueFd events_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
};

class FakeFinder final : public DisplayFinder {
public:
    explicit FakeFinder(Monitor& monitor) : monitor_(monitor) {}
    void warm_up() override {}
    std::unique_ptr<Display> open(const Format& format) override
    {
        ++monitor_.tries;
        monitor_.size = format.size;
        return std::make_unique<FakeDisplay>(monitor_);
    }

private:
    Monitor& monitor_;
};

class DisplaySink : public LoopTest {
protected:
    void start(std::chrono::milliseconds period)
    {
        sink_ = make_display_sink(loop_, std::make_unique<FakeFinder>(monitor_), period);
        sink_->start({{64, 48}});
    }

    Lease<OutputBuffer> draw()
    {
        ++made_;
        Lease<OutputBuffer> buffer = sink_->acquire();
        if (buffer) {
            EXPECT_NE(&*buffer, monitor_.display->on_screen);
            EXPECT_NE(&*buffer, monitor_.display->next);
            static_cast<Picture&>(*buffer).number = made_;
            buffer->captured = Clock::now() - 1h;
        }
        return buffer;
    }
    void send()
    {
        if (Lease<OutputBuffer> buffer = draw())
            sink_->submit(std::move(buffer));
    }
    void refresh()
    {
        if (monitor_.display)
            monitor_.display->refresh();
    }
    void await_picture()
    {
        const uint64_t before = sink_->status().delivered;
        EXPECT_TRUE(run_until([&] {
            send();
            refresh();
            return sink_->status().delivered > before;
        }));
    }
    void expect_all_counted()
    {
        sink_->stop();
        EXPECT_TRUE(run_until([&] {
            refresh();
            return sink_->stopped();
        }));
        const SinkStatus status = sink_->status();
        EXPECT_EQ(status.delivered + status.too_slow + status.unavailable, made_);
    }

    Monitor monitor_;
    std::unique_ptr<Sink> sink_;
    int made_ = 0;
};

TEST_F(DisplaySink, ASlowDisplayShowsTheNewestFrames)
{
    start(1h);
    for (int i = 0; i < 10; ++i) {
        send();
        send();
        ASSERT_TRUE(run_until([&] { return monitor_.display->next; }));
        refresh();
        EXPECT_EQ(static_cast<const Picture*>(monitor_.display->on_screen)->number, made_);
    }
    expect_all_counted();
    const SinkStatus status = sink_->status();
    EXPECT_EQ(status.name, "display HDMI-A-1");
    EXPECT_EQ(status.delivered, 10);
    EXPECT_EQ(status.too_slow, 10);
    EXPECT_EQ(status.hop.route, "copy");
    EXPECT_NEAR(status.latency.value().median_ms, to_ms(1h), to_ms(5min));
}

TEST_F(DisplaySink, ALostFlipEventCostsARestartAndNoWriteToTheScreen)
{
    start(1ms);
    send();
    ASSERT_TRUE(run_until([&] { return monitor_.display->next; }));
    monitor_.display->refresh(false);
    ASSERT_TRUE(run_until([&] {
        send();
        return monitor_.tries > 1;
    }));
    EXPECT_THAT(sink_->status().trouble, HasSubstr("did not complete a page flip"));
    await_picture();
    EXPECT_EQ(sink_->status().trouble, "");
    expect_all_counted();
}

TEST_F(DisplaySink, WaitsAndNamesEachObstacleOnce)
{
    monitor_.obstacle = "no card";
    start(1ms);
    for (const std::string obstacle : {"no card", "nothing is connected", "another program"}) {
        monitor_.obstacle = obstacle;
        ASSERT_TRUE(run_until([&, end = monitor_.tries + 3] { return monitor_.tries >= end; }));
        send();
        EXPECT_EQ(sink_->status().trouble, "waiting for a display: " + obstacle);
        EXPECT_EQ(times_logged(obstacle), 1);
    }
    EXPECT_EQ(sink_->status().unavailable, 3);
    EXPECT_FALSE(sink_->status().failed);
    monitor_.obstacle.clear();
    await_picture();
    EXPECT_EQ(times_logged("is showing the picture"), 1);
}

TEST_F(DisplaySink, ADisplayThatRefusesEveryFrameFillsNoLog)
{
    monitor_.refuses_flips = true;
    start(1ms);
    ASSERT_TRUE(run_until([&] {
        send();
        return monitor_.tries > 5;
    }));
    EXPECT_EQ(times_logged("\n"), 3);
    expect_all_counted();
}

TEST_F(DisplaySink, AFrameInWorkIsNotShownInANewFormat)
{
    start(1h);
    Lease<OutputBuffer> old = draw();
    sink_->start({{32, 24}});
    sink_->submit(std::move(old));
    EXPECT_EQ(monitor_.size, (Size{32, 24}));
    EXPECT_EQ(sink_->status().unavailable, 1);
    await_picture();
    sink_->start({{32, 24}});
    EXPECT_EQ(monitor_.tries, 2);
}

TEST_F(DisplaySink, CountsEveryFrameThroughRandomFaults)
{
    std::mt19937 random(1);
    start(1ms);
    Lease<OutputBuffer> in_work;
    for (int step = 0; step < 1000; ++step) {
        if (in_work)
            sink_->submit(std::exchange(in_work, {}));
        else
            in_work = draw();
        if (monitor_.display && random() % 2)
            monitor_.display->refresh(random() % 20 != 0);
        monitor_.obstacle = random() % 20 ? "" : "unplugged";
        monitor_.refuses_flips = random() % 50 == 0;
        loop_.dispatch();
    }
    if (in_work)
        sink_->submit(std::move(in_work));
    expect_all_counted();
    EXPECT_GT(sink_->status().delivered, 0);
    EXPECT_GT(monitor_.tries, 1);
}

} // namespace
} // namespace ungrain::test
