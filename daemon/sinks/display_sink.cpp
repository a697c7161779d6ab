#include "daemon/sinks/display_sink.h"

#include "base/error.h"
#include "daemon/event_loop.h"
#include "daemon/log.h"

namespace ungrain {
namespace {

// A flip that is still pending after this many checks is considered lost.
constexpr int kFlipChecks = 3;

class DisplaySink final : public Sink {
public:
    DisplaySink(EventLoop& loop, std::unique_ptr<DisplayFinder> finder, std::chrono::milliseconds period)
        : loop_(loop), finder_(std::move(finder)), period_(period),
          bell_watch_(loop.on_ring(bell_, [this] { guarded(&DisplaySink::present); }))
    {
    }

    void start(const Format& format) override
    {
        if (std::exchange(format_, format) == format)
            return;
        close();
        guarded(&DisplaySink::open);
        timer_ =
            loop_.every(period_, [this] { guarded(display_ ? &DisplaySink::check : &DisplaySink::open); });
    }

    void stop() override
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }

    bool stopped() const override
    {
        const std::lock_guard lock(mutex_);
        return !waiting_ && !flipping_;
    }

    SinkStatus status() const override
    {
        std::unique_lock lock(mutex_);
        SinkStatus status = status_;
        lock.unlock();
        status.trouble = trouble_;
        status.latency = latency_.percentiles();
        if (display_) {
            status.name += " " + display_->facts().name;
            status.hop = display_->facts().hop;
        }
        return status;
    }

    void warm_up() override { finder_->warm_up(); }

    Lease<OutputBuffer> acquire() override
    {
        const std::lock_guard lock(mutex_);
        Lease<OutputBuffer> buffer = display_ ? display_->take() : Lease<OutputBuffer>();
        if (!buffer)
            ++(display_ ? status_.too_slow : status_.unavailable);
        stale_ = false;
        return buffer;
    }

    void submit(Lease<OutputBuffer> buffer) override
    {
        const std::lock_guard lock(mutex_);
        if (stale_ || stopping_) {
            ++status_.unavailable;
            return;
        }
        status_.too_slow += waiting_ ? 1 : 0;
        waiting_ = std::move(buffer);
        bell_.ring();
    }

private:
    /// Whatever goes wrong with a display, the cure is to let go of it and look again.
    void guarded(void (DisplaySink::*action)())
    {
        try {
            (this->*action)();
        } catch (const Error& error) {
            close();
            trouble_ = fmt::format("waiting for a display: {}", error.what());
            warning_.warn(trouble_);
        }
    }

    void open()
    {
        std::unique_ptr<Display> display = finder_->open(*format_);
        shown_ = display->light_up();
        event_watch_ = loop_.on_readable(display->fd(), [this] { guarded(&DisplaySink::on_event); });
        const Display::Facts& facts = display->facts();
        if (std::exchange(description_, facts.description) != facts.description)
            log::info("{}\ndevice to display: {}", facts.description, facts.hop.describe());

        const std::lock_guard lock(mutex_);
        display_ = std::move(display);
    }

    void close()
    {
        std::unique_lock lock(mutex_);
        const std::unique_ptr<Display> display = std::move(display_);
        const Lease<OutputBuffer> waiting = std::move(waiting_);
        status_.unavailable += (waiting ? 1 : 0) + (flipping_ ? 1 : 0);
        stale_ = true;
        lock.unlock(); // Freeing a buffer that is on screen blocks.
        event_watch_.reset();
        flipping_ = {};
        shown_ = {};
    }

    void check()
    {
        display_->check();
        on_event(); // An event may be waiting behind this timer.
        // It is not known which of two buffers is on screen, so neither may be used again.
        if (flipping_ && ++flip_checks_ >= kFlipChecks)
            throw Error(fmt::format("{} did not complete a page flip", display_->facts().name));
    }

    void present()
    {
        {
            const std::lock_guard lock(mutex_);
            if (!waiting_ || flipping_)
                return;
            flipping_ = std::move(waiting_);
        }
        flip_checks_ = 0;
        display_->flip(*flipping_);
    }

    void on_event()
    {
        if (!display_->read_flip() || !flipping_)
            return;
        shown_ = std::move(flipping_);
        latency_.add(Clock::now() - shown_->captured);
        if (!trouble_.empty()) {
            log::info("display {} is showing the picture", display_->facts().name);
            trouble_.clear();
            warning_.reset();
        }
        {
            const std::lock_guard lock(mutex_);
            ++status_.delivered;
        }
        present();
    }

    EventLoop& loop_;
    const std::unique_ptr<DisplayFinder> finder_;
    const std::chrono::milliseconds period_;

    mutable std::mutex mutex_;
    std::unique_ptr<Display> display_; ///< Only the main thread changes it.
    Lease<OutputBuffer> waiting_;
    bool stale_ = false; ///< The buffer in work belongs to a display that has been closed.
    bool stopping_ = false;
    SinkStatus status_{"display"};

    // The main thread's own.
    std::optional<Format> format_;
    Lease<OutputBuffer> shown_, flipping_;
    int flip_checks_ = 0;
    RecentTimes latency_;
    std::string description_;
    std::string trouble_; ///< It stands until a frame has reached the screen.
    log::Once warning_;

    Doorbell bell_;
    EventLoop::Watch bell_watch_, event_watch_, timer_;
};

} // namespace

std::unique_ptr<Sink> make_display_sink(EventLoop& loop, std::unique_ptr<DisplayFinder> finder,
                                        std::chrono::milliseconds period)
{
    return std::make_unique<DisplaySink>(loop, std::move(finder), period);
}

} // namespace ungrain
