#include "daemon/sinks/drm_sink.h"

#include "daemon/event_loop.h"
#include "daemon/log.h"
#include "daemon/sinks/drm/screen.h"
#include "isp/error.h"

namespace ungrain {
namespace {

using namespace std::chrono_literals;
using drm::ScreenBuffer;

constexpr auto kCheckPeriod = 1s;
constexpr auto kFlipTimeout = 3s;

class DrmSink final : public Sink {
public:
    DrmSink(Device& device, EventLoop& loop, SinkConfig config)
        : device_(device), loop_(loop), config_(std::move(config)),
          bell_watch_(loop.on_ring(bell_, [this] { guarded(&DrmSink::present); }))
    {
    }

    void start(const Format& format) override
    {
        if (std::exchange(format_, format) == format)
            return;
        close();
        guarded(&DrmSink::open);
        timer_ = loop_.every(kCheckPeriod, [this] { guarded(screen_ ? &DrmSink::check : &DrmSink::open); });
    }

    void stop() override
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }

    bool stopped() const override
    {
        const std::lock_guard lock(mutex_);
        return !screen_ || (!waiting_ && !screen_->flipping());
    }

    SinkStatus status() const override
    {
        const std::lock_guard lock(mutex_);
        return status_;
    }

    /// Whether a display needs the converter is known only once it is there, which may be in mid-stream.
    void warm_up() override
    {
        if (!converter_)
            converter_.emplace(device_).warm_up();
    }

    Lease<OutputBuffer> acquire() override
    {
        const std::lock_guard lock(mutex_);
        Lease<ScreenBuffer> buffer = pool_ ? pool_->take() : Lease<ScreenBuffer>();
        if (!buffer)
            ++(pool_ ? status_.too_slow : status_.unavailable);
        stale_ = false;
        return std::move(buffer).as<OutputBuffer>();
    }

    void submit(Lease<OutputBuffer> buffer) override
    {
        const std::lock_guard lock(mutex_);
        if (stale_ || stopping_) {
            ++status_.unavailable;
            return;
        }
        status_.too_slow += waiting_ ? 1 : 0;
        waiting_ = std::move(buffer).as<ScreenBuffer>();
        bell_.ring();
    }

private:
    /// Whatever goes wrong with a display, the cure is to let go of it and look again.
    void guarded(void (DrmSink::*action)())
    {
        try {
            (this->*action)();
        } catch (const Error& error) {
            close();
            trouble_.warn(fmt::format("waiting for a display: {}", error.what()));
        }
    }

    void open()
    {
        drm::Output output = drm::find_output(config_, !std::exchange(probed_, true));
        screen_.emplace(device_, *converter_, std::move(output), *format_, config_.rotation);
        card_watch_ =
            loop_.on_readable(screen_->output().card->fd(), [this] { guarded(&DrmSink::on_event); });
        log::write(log::Level::Info, screen_->description());

        const std::lock_guard lock(mutex_);
        pool_ = screen_->pool();
        status_.name = "display " + screen_->output().connector.name;
    }

    void close()
    {
        {
            const std::lock_guard lock(mutex_);
            status_.unavailable += (waiting_ ? 1 : 0) + (std::exchange(in_flip_, false) ? 1 : 0);
            waiting_ = {};
            pool_.reset();
            stale_ = true;
        }
        card_watch_.reset();
        screen_.reset();
    }

    void check()
    {
        const drm::Output& output = screen_->output();
        if (!output.card->connected(output.connector))
            throw Error(fmt::format("{} was unplugged", output.name()));
        if (screen_->flipping() && Clock::now() - flip_started_ > kFlipTimeout)
            throw Error(fmt::format("{} did not complete a page flip", output.name()));
    }

    void present()
    {
        std::unique_lock lock(mutex_);
        if (!waiting_ || screen_->flipping())
            return;
        Lease<ScreenBuffer> buffer = std::move(waiting_);
        lock.unlock();
        in_flip_ = true;
        flip_started_ = Clock::now();
        screen_->flip(std::move(buffer));
    }

    void on_event()
    {
        if (!screen_->handle_event())
            return;
        in_flip_ = false;
        trouble_.reset();
        {
            const std::lock_guard lock(mutex_);
            ++status_.delivered;
        }
        present();
    }

    Device& device_;
    EventLoop& loop_;
    const SinkConfig config_;
    std::optional<XrgbConverter> converter_; ///< The worker's. It exists before start().

    // The main thread's own.
    std::optional<Format> format_;
    std::optional<drm::Screen> screen_;
    bool probed_ = false;
    bool in_flip_ = false; ///< Unlike Screen::flipping(), also true for a flip that was refused.
    Clock::time_point flip_started_;
    log::Once trouble_;

    mutable std::mutex mutex_;
    std::shared_ptr<Pool<ScreenBuffer>> pool_;
    Lease<ScreenBuffer> waiting_;
    bool stale_ = false; ///< The buffer in work belongs to a screen that has been closed.
    bool stopping_ = false;
    SinkStatus status_{"display"};

    Doorbell bell_;
    EventLoop::Watch bell_watch_, card_watch_, timer_;
};

} // namespace

std::unique_ptr<Sink> make_drm_sink(Device& device, EventLoop& loop, const SinkConfig& config)
{
    return std::make_unique<DrmSink>(device, loop, config);
}

} // namespace ungrain
