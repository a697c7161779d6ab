#include "daemon/service/service.h"

#include <algorithm>
#include <csignal>

#include "base/exit_status.h"
#include "daemon/control/report.h"

namespace ungrain {
namespace {

using namespace std::chrono_literals;

// After a signal the process has 2 s. The worker gets the first part, and the sinks at least the rest.
constexpr auto kStopTime = 1500ms;
constexpr auto kSinkTime = 700ms;

std::vector<Sink*> borrow(const std::vector<std::unique_ptr<Sink>>& sinks)
{
    std::vector<Sink*> pointers;
    pointers.reserve(sinks.size());
    for (const auto& sink : sinks)
        pointers.push_back(sink.get());
    return pointers;
}

} // namespace

void Service::block_signals()
{
    // Writes report SIGPIPE and SIGXFSZ as errors. Ignoring them would not last, as LLVM sets handlers.
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ})
        sigaddset(&signals, signal);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Service::Service(Device& device, EventLoop& loop, std::unique_ptr<Source> source,
                 std::vector<std::unique_ptr<Sink>> sinks, Options options)
    : device_(device), loop_(loop), options_(std::move(options)), sinks_(std::move(sinks)),
      source_(std::move(source)), taps_(device),
      pipeline_(
          device, options_.config.chain, borrow(sinks_),
          {.lossless = !source_->live(),
           .frame_limit = options_.frame_limit,
           .on_ready = [this](const Format& format,
                              Size output) { loop_.post([this, format, output] { start(format, output); }); },
           .on_resize =
               [this](const Format& output) {
                   loop_.post([this, output] {
                       start_sinks(output);
                       pipeline_.resume();
                   });
               },
           .on_end =
               [this](const std::exception_ptr& error) {
                   loop_.post([this, error] { error ? fail(error) : stop(); });
               }}),
      supervisor_(loop, pipeline_),
      changes_(device, loop, pipeline_, *source_, options_.config, options_.precompile),
      control_(loop, *this, options_.config.control.socket)
{
    claim_files(options_.config);
    const auto on_signal = [this] {
        signalled_ = true;
        hurry();
    };
    terminate_ = loop_.on_signal(SIGTERM, on_signal);
    interrupt_ = loop_.on_signal(SIGINT, on_signal);
    sink_timer_ = loop_.every(250ms, [this] { check_sinks(); });
    hang_up_ = loop_.on_signal(SIGHUP, [this] { reload([](const std::exception_ptr&) {}); });
    tick_timer_ = loop_.every(1s, [this] { tick(); });
}

Service::~Service()
{
    // The source's thread calls into the pipeline, so it must end first.
    pipeline_.stop();
    source_.reset();
}

int Service::run()
{
    loop_.post([this] {
        if (!stop_timer_)
            source_->open(*this);
    });
    while (!done_) {
        try {
            loop_.dispatch();
        } catch (...) {
            fail(std::current_exception());
        }
    }
    return finish();
}

void Service::on_format(const Format& format)
{
    loop_.post([this, format] {
        format_ = format;
        taps_.keep_only(format);
        enter(Status::State::Starting);
        pipeline_.configure(format);
    });
}

void Service::on_waiting(const std::string& why)
{
    loop_.post([this, why] {
        format_.reset();
        if (stop_timer_)
            return;
        waiting_.warn(why);
        enter(Status::State::Waiting, why);
        // A camera may come at any time, so systemd must not wait for it.
        supervisor_.ready();
    });
}

void Service::on_frame(Lease<InputBuffer> frame, uint64_t missed)
{
    pipeline_.push(std::move(frame), missed);
}

void Service::on_end(std::exception_ptr error)
{
    loop_.post([this, error] {
        if (error)
            report(error);
        // The frames before the damage in a clip are good, and none of them may be lost.
        error && source_->live() ? hurry() : pipeline_.drain();
    });
}

/// Keeps every max_size away from the files that a configuration was read from. Returns it.
Config Service::claim_files(Config config)
{
    claims_.add(options_.config_file);
    claims_.add(config.chain.noise.path);
    return config;
}

void Service::start_sinks(const Format& output)
{
    output_ = output;
    for (const auto& sink : sinks_)
        sink->start(output);
}

void Service::start(const Format& format, Size output)
{
    if (stop_timer_ || format_ != format)
        return;
    start_sinks(format.resized(output));
    const uint64_t frames = pipeline_.statistics().frames;
    source_->start();

    // A camera that fails at every start must not fill the log.
    if (std::exchange(announced_, format) != format)
        log::info("processing {}x{}", format.size.width, format.size.height);
    frames_at_start_ = frames;
    enter(Status::State::Running);
    supervisor_.ready();
}

void Service::enter(Status::State state, const std::string& detail)
{
    if (state_ == Status::State::Stopping)
        return;
    state_ = state;
    detail_ = detail;
    supervisor_.show(status_line(status()));
}

void Service::tick()
{
    const Pipeline::Statistics statistics = pipeline_.statistics();
    if (state_ == Status::State::Running && statistics.frames > frames_at_start_ && waiting_.reset())
        log::info("frames are coming again");
    if (state_ == Status::State::Starting && !format_ && !source_->live()) {
        // A pipe's writer may come at any time, so systemd must not wait for it.
        enter(Status::State::Waiting, "waiting for data from " + source_->status().name);
        supervisor_.ready();
    }
    rates_.sample(statistics);
    if (const auto advice = format_ ? rates_.advise(format_->size) : std::nullopt)
        log::warning("{}", *advice);
    taps_.reap();
    supervisor_.show(status_line(status()));
}

void Service::check_sinks()
{
    const auto failed = [](const auto& sink) { return sink->status().failed; };
    if (!stop_timer_ && !sinks_.empty() && std::ranges::all_of(sinks_, failed))
        throw Error("stopping, as no sink is left; the errors above say why");
}

void Service::report(const std::exception_ptr& error)
{
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& failure) {
        log::error("{}", message_of(failure));
        if (exit_status_ == 0)
            exit_status_ = exit_status_of(failure);
    }
}

void Service::fail(const std::exception_ptr& error)
{
    report(error);
    hurry();
}

/// Lets the sinks deliver what they have, however long that takes.
void Service::stop()
{
    if (stop_timer_)
        return;
    stop_timer_ = loop_.every(10ms, [this] { advance_stop(); });
    enter(Status::State::Stopping);
    changes_.stop();
    pipeline_.stop();
    source_->stop();
}

/// Stops, and gives up whatever is not done in time.
void Service::hurry()
{
    stop();
    if (deadline_)
        return;
    deadline_ = Clock::now() + kStopTime;
    if (!restarting_)
        supervisor_.stopping();
}

void Service::stop_for_restart(std::string_view why)
{
    if (stop_timer_)
        return;
    log::info("{}; starting again", why);
    restarting_ = true;
    hurry();
}

void Service::advance_stop()
{
    using Kind = Pipeline::Activity::Kind;
    const auto now = Clock::now();
    const Kind worker = pipeline_.activity().kind;
    const bool may_submit = worker == Kind::Idle || worker == Kind::Processing;
    if (may_submit && !(deadline_ && now > *deadline_ - kSinkTime))
        return;
    for (const auto& sink : sinks_)
        sink->stop();
    taps_.stop("the daemon has stopped");
    if (sinks_stopped()) {
        hurry(); // For a source that is stuck in a driver or on a disk.
        done_ = worker != Kind::Ended || source_->stopped();
    }
    done_ = done_ || (deadline_ && now > *deadline_);
}

bool Service::sinks_stopped() const
{
    return taps_.stopped() && std::ranges::all_of(sinks_, [](const auto& sink) { return sink->stopped(); });
}

bool Service::all_stopped() const
{
    return pipeline_.activity().kind == Pipeline::Activity::Kind::Ended && sinks_stopped() &&
           source_->stopped() && !changes_.building();
}

int Service::finish()
{
    const Pipeline::Statistics statistics = pipeline_.statistics();
    std::vector<SinkStatus> sinks;
    for (const auto& sink : sinks_) {
        const bool stopped = sink->stopped();
        SinkStatus& status = sinks.emplace_back(sink->status());
        if (!stopped) {
            log::warning("{} did not take its last frames in time", status.name);
            // Those that are still on their way end with the process.
            const uint64_t counted = status.delivered + status.thinned + status.too_slow + status.unavailable;
            status.too_slow += statistics.frames - std::min(counted, statistics.frames);
        }
        if (status.failed && !signalled_ && exit_status_ == 0)
            exit_status_ = 1;
    }
    const auto never_worked = [](const SinkStatus& sink) { return sink.in_error && sink.delivered == 0; };
    if (!sinks.empty() && std::ranges::all_of(sinks, never_worked) && !signalled_ && exit_status_ == 0)
        exit_status_ = 1;
    if (statistics.frames != 0 || exit_status_ == 0)
        log::write(log::Level::Info, summarize(statistics, sinks));

    control_.close();
    return exit_status_;
}

} // namespace ungrain
