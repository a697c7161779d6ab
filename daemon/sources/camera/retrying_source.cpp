#include "daemon/sources/camera/retrying_source.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/printable.h"
#include "daemon/event_loop.h"
#include "daemon/log.h"
#include "isp/pixel_format.h"
#include "settings/config.h"

namespace ungrain {
namespace {

constexpr int kStallFrames = 4;
// Pipelines hold back the first frames, until exposure and white balance have settled.
constexpr int kStartupFrames = 12;
constexpr RetryTimes::Time kClosePoll{10};

class RetryingSource final : public Source, private CaptureSession::Listener {
public:
    RetryingSource(EventLoop& loop, const CameraConfig& config, OpenSession open, const RetryTimes& times)
        : loop_(loop), config_(config), open_(std::move(open)), times_(times), wanted_(config.controls),
          accepted_(config.controls), delay_(times.first_retry)
    {
    }

    bool live() const override { return true; }
    SourceStatus status() const override { return status_; }

    void set_controls(const std::vector<CameraControl>& controls) override
    {
        if (session_) {
            session_->set_controls(controls);
            accepted_ = controls;
            run_.frame_time = std::max(run_.frame_time, session_->frame_time());
        }
        wanted_ = controls;
        may_give_up_ = false;
    }

    void open(SourceListener& listener) override
    {
        listener_ = &listener;
        guarded(&RetryingSource::connect);
    }

    void start() override
    {
        if (!session_ || !run_.announced)
            return;
        run_.wanted = true;
        guarded(&RetryingSource::stream);
    }

    void stop() override
    {
        timer_.reset();
        close();
    }

    bool stopped() const override { return !session_ && !closing_; }

private:
    /// Its times are sums of ticks, so that a pause of the whole process does not look like a stall.
    struct Run {
        bool streaming = false;
        bool announced = false;
        bool wanted = false; ///< The listener is ready for frames.
        bool delivered = false;
        bool damaged = false; ///< Since the last good frame.
        uint64_t withheld = 0;
        Clock::duration frame_time{};
        Clock::duration silence{};
        Clock::duration good_time{};
    };

    void guarded(void (RetryingSource::*action)())
    {
        try {
            (this->*action)();
        } catch (const ConfigError& error) {
            if (may_give_up_)
                throw;
            on_failure(error.what());
        } catch (const Error& error) {
            on_failure(error.what());
        }
    }

    /// Destroys the session as soon as it allows that, while the event loop goes on.
    void close()
    {
        if (!session_)
            return;
        closing_ = std::move(session_);
        const auto attempt = [this, deadline = Clock::now() + times_.longest_close] {
            if (closing_->wind_down() || Clock::now() >= deadline) {
                closing_.reset();
                close_timer_.reset();
            }
        };
        close_timer_ = loop_.every(kClosePoll, attempt);
        attempt();
    }

    void connect()
    {
        if (closing_)
            return; // It still holds the camera. The timer fires again.
        timer_.reset();
        session_ = open_(*this);
        apply_controls();
        may_give_up_ = false;

        const CaptureSession::Facts& facts = session_->facts();
        const bool again = !description_.empty();
        status_ = {facts.name, facts.hop, status_.restarts + (again ? 1 : 0), status_.damaged};
        describe(facts);
        // After a failure only a frame proves that the camera is back. Until then the trouble stands.
        again ? stream() : announce();
    }

    void apply_controls()
    {
        try {
            session_->set_controls(wanted_);
            accepted_ = wanted_;
            refusal_.reset();
        } catch (const ConfigError& error) {
            if (wanted_ == accepted_)
                throw;
            session_->set_controls(accepted_);
            refusal_.warn(fmt::format("keeping the earlier camera controls: {}", error.what()));
        }
    }

    void describe(const CaptureSession::Facts& facts)
    {
        const auto [width, height] = facts.format.size;
        const ColorSpace color = facts.format.color;
        const std::optional<Ratio>& rate = facts.format.rate;
        std::string text = fmt::format("camera {}: {}x{} {}, stride {}, {} {} range, {} buffers, {}\n",
                                       printable(facts.name), width, height, facts.format.input_name(),
                                       facts.stride, color.matrix == Matrix::Bt601 ? "BT.601" : "BT.709",
                                       color.range == Range::Full ? "full" : "limited", facts.buffers,
                                       rate ? fmt::format("{:.4g} fps", rate->value()) : "unknown rate");
        if (const auto& crop = facts.crop)
            text += fmt::format("camera crop: {}x{} at ({}, {}) of the sensor's {}x{}\n",
                                crop->area.size.width, crop->area.size.height, crop->area.x, crop->area.y,
                                crop->sensor.width, crop->sensor.height);
        text += "camera to device: " + facts.hop.describe();
        if (std::exchange(description_, text) == text)
            return;
        log::write(log::Level::Info, text);
        if (config_.size && *config_.size != facts.format.size)
            log::warning("the camera adjusted {}x{} to {}x{}", config_.size->width, config_.size->height,
                         width, height);
        const std::string_view named = config_.format ? to_string(*config_.format) : "mjpeg";
        if ((config_.format || config_.mjpeg) && named != facts.format.input_name())
            log::warning("the camera adjusted {} to {}", named, facts.format.input_name());
        if (config_.fps && rate && std::abs(rate->value() / *config_.fps - 1) > 0.01)
            log::warning("the camera adjusted {:g} fps to {:.4g}{}", *config_.fps, rate->value(),
                         facts.sets_rate ? "" : ", as its rate cannot be set");
        else if (config_.fps && !facts.sets_rate)
            log::warning("this camera's frame rate cannot be set, so source.fps only labels recordings");
    }

    void announce()
    {
        run_.announced = true;
        listener_->on_format(session_->facts().format);
    }

    void stream()
    {
        if (std::exchange(run_.streaming, true))
            return;
        session_->start();
        run_.frame_time = session_->frame_time();
        timer_ = loop_.every(times_.tick, [this] { tick(); });
    }

    void tick()
    {
        const std::chrono::duration<double> configured(config_.fps ? 1 / *config_.fps : 0);
        const auto frame_time = std::max<std::chrono::duration<double>>(run_.frame_time, configured);
        run_.silence += times_.tick;
        if (run_.silence > times_.stall + (run_.delivered ? kStallFrames : kStartupFrames) * frame_time)
            on_failure(fmt::format("{} delivers {} frames; check its cable and its power", status_.name,
                                   run_.damaged ? "only damaged" : "no"));
    }

    void on_frame(Lease<InputBuffer> frame, uint64_t missed) override
    {
        // Requests in the camera's queue keep their old exposure, so the last interval counts as well.
        run_.frame_time = std::max(session_->frame_time(), run_.silence);
        run_.good_time += std::exchange(run_.silence, {});
        run_.delivered = true;
        run_.damaged = false;
        if (run_.good_time >= times_.healthy)
            delay_ = times_.first_retry;

        if (!run_.announced)
            announce();
        if (run_.wanted)
            listener_->on_frame(std::move(frame), missed + std::exchange(run_.withheld, 0));
        else
            run_.withheld += missed + 1;
    }

    void on_damage(uint64_t frames, std::string_view why) override
    {
        if (status_.damaged == 0)
            log::warning("skipped a damaged frame of {}: {}; further ones are only counted in the status",
                         status_.name, why);
        status_.damaged += frames;
        run_.damaged = true;
    }

    void on_failure(const std::string& why) override
    {
        delay_ = std::min(delay_, session_ ? times_.longest_retry : times_.longest_search);
        timer_ = loop_.every(delay_, [this] { guarded(&RetryingSource::connect); });
        delay_ *= 2;
        listener_->on_waiting("waiting for a camera: " + why);
        close();
        run_ = {};
        status_.hop = {};
    }

    EventLoop& loop_;
    const CameraConfig config_;
    const OpenSession open_;
    const RetryTimes times_;
    SourceListener* listener_ = nullptr;

    std::vector<CameraControl> wanted_;
    std::vector<CameraControl> accepted_; ///< The last that a camera took, or else the configured ones.
    /// A ConfigError ends the daemon only while it is about the configuration that it started with.
    bool may_give_up_ = true;
    log::Once refusal_;

    SourceStatus status_{"camera"};
    std::string description_;
    RetryTimes::Time delay_;
    Run run_;
    std::unique_ptr<CaptureSession> session_;
    EventLoop::Watch timer_;                  ///< For the next try, or for noticing a stall.
    std::unique_ptr<CaptureSession> closing_; ///< Only while there is no session_.
    EventLoop::Watch close_timer_;
};

} // namespace

std::unique_ptr<Source> make_retrying_source(EventLoop& loop, const CameraConfig& config, OpenSession open,
                                             const RetryTimes& times)
{
    return std::make_unique<RetryingSource>(loop, config, std::move(open), times);
}

} // namespace ungrain
