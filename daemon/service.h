#pragma once

#include "daemon/event_loop.h"
#include "daemon/log.h"
#include "daemon/pipeline/pipeline.h"
#include "daemon/supervisor.h"

namespace ungrain {

/// Joins one source, the pipeline and the sinks, and takes them from start to stop. The main thread owns it.
class Service final : private SourceListener {
public:
    /// Call this before any thread starts, so that all inherit it.
    static void block_signals();

    Service(Device& device, EventLoop& loop, const ChainConfig& chain, std::unique_ptr<Source> source,
            std::vector<std::unique_ptr<Sink>> sinks, std::optional<uint64_t> frame_limit);
    ~Service() override;

    /// Runs until the source ends, the limit is reached, a signal comes or something fails. Logs a summary
    /// and returns the exit status. If a thread is stuck, this ends the process instead of returning.
    int run();

private:
    void on_format(const Format& format) override;
    void on_waiting(const std::string& why) override;
    void on_frame(Lease<InputBuffer> frame, uint64_t missed) override;
    void on_end(std::exception_ptr error) override;

    void start(const Format& format);
    void check_sinks();
    void report(const std::exception_ptr& error);
    void fail(const std::exception_ptr& error);
    void stop();
    void hurry();
    void advance_stop();
    bool sinks_stopped() const;
    bool all_stopped() const;
    int finish();

    EventLoop& loop_;
    std::vector<std::unique_ptr<Sink>> sinks_;
    std::unique_ptr<Source> source_;
    Pipeline pipeline_;
    Supervisor supervisor_;

    std::optional<Format> format_; ///< The last that the source announced, unless it is waiting.
    log::Once waiting_;
    int status_ = 0;
    bool signalled_ = false;
    bool done_ = false;
    std::optional<Clock::time_point> deadline_;
    EventLoop::Watch terminate_, interrupt_, sink_timer_, stop_timer_;
};

} // namespace ungrain
