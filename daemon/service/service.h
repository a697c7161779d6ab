#pragma once

#include "daemon/control/server.h"
#include "daemon/event_loop.h"
#include "daemon/log.h"
#include "daemon/pipeline/pipeline.h"
#include "daemon/service/changes.h"
#include "daemon/service/rates.h"
#include "daemon/service/supervisor.h"
#include "daemon/sinks/taps/stream_tap.h"
#include "media/series/claims.h"

namespace ungrain {

/// Joins one source, the pipeline and the sinks, and takes them from start to stop. The main thread owns it.
class Service final : private SourceListener, private Commands {
public:
    struct Options {
        Config config;
        std::string config_file;        ///< For the status.
        std::function<Config()> reload; ///< Reads the configuration again.
        Changes::Precompile precompile;
        std::optional<uint64_t> frame_limit;
    };

    /// Call this before any thread starts, so that all inherit it.
    static void block_signals();

    Service(Device& device, EventLoop& loop, std::unique_ptr<Source> source,
            std::vector<std::unique_ptr<Sink>> sinks, Options options);
    ~Service() override;

    /// Runs until the source ends, the limit is reached, a signal comes or something fails. Logs a summary
    /// and returns the exit status.
    int run();
    /// Whether, after run(), every thread has ended. If not, this cannot be destroyed.
    bool all_stopped() const;

    /// Ends run() as a signal does, but does not tell systemd of a stop.
    void stop_for_restart(std::string_view why);
    /// Whether run() ended only because of stop_for_restart().
    bool wants_restart() const { return restarting_ && !signalled_; }

    Status status() const override;

private:
    void on_format(const Format& format) override;
    void on_waiting(const std::string& why) override;
    void on_frame(Lease<InputBuffer> frame, uint64_t missed) override;
    void on_end(std::exception_ptr error) override;

    void set(std::vector<std::string> settings, Done done) override;
    void reload(Done done) override;
    void preview(Preview mode, Done done) override;
    void tap(const TapRequest& request, UniqueFd& connection) override;

    Config claim_files(Config config);
    void start(const Format& format, Size output);
    void start_sinks(const Format& output);
    void enter(Status::State state, const std::string& detail = {});
    void check_sinks();
    void tick();
    void report(const std::exception_ptr& error);
    void fail(const std::exception_ptr& error);
    void stop();
    void hurry();
    void advance_stop();
    bool sinks_stopped() const;
    int finish();

    Device& device_;
    EventLoop& loop_;
    const Options options_;
    const Clock::time_point started_ = Clock::now();
    std::vector<std::unique_ptr<Sink>> sinks_;
    std::unique_ptr<Source> source_;
    TapSet taps_;
    Pipeline pipeline_;
    Supervisor supervisor_;
    Changes changes_;
    ControlServer control_;
    Rates rates_;
    FileClaims claims_;

    std::optional<Format> format_; ///< The last that the source announced, unless it is waiting.
    Format output_;                ///< What the sinks get.
    Status::State state_ = Status::State::Starting;
    std::string detail_;
    std::optional<Format> announced_;
    uint64_t frames_at_start_ = 0;
    log::Once waiting_;
    int exit_status_ = 0;
    bool signalled_ = false;
    bool restarting_ = false;
    bool done_ = false;
    std::optional<Clock::time_point> deadline_;
    EventLoop::Watch terminate_, interrupt_, hang_up_, sink_timer_, tick_timer_, stop_timer_;
};

} // namespace ungrain
