#include "daemon/service.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "daemon/summary.h"
#include "isp/error.h"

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
    for (const int signal : {SIGTERM, SIGINT, SIGPIPE, SIGXFSZ})
        sigaddset(&signals, signal);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Service::Service(Device& device, EventLoop& loop, const ChainConfig& chain, std::unique_ptr<Source> source,
                 std::vector<std::unique_ptr<Sink>> sinks, std::optional<uint64_t> frame_limit)
    : loop_(loop), sinks_(std::move(sinks)), source_(std::move(source)),
      pipeline_(device, chain, borrow(sinks_),
                {.lossless = !source_->live(),
                 .frame_limit = frame_limit,
                 .on_ready = [this](const Format& format) { loop_.post([this, format] { start(format); }); },
                 .on_end =
                     [this](const std::exception_ptr& error) {
                         loop_.post([this, error] { error ? fail(error) : stop(); });
                     }}),
      supervisor_(loop, pipeline_)
{
    const auto on_signal = [this] {
        signalled_ = true;
        hurry();
    };
    terminate_ = loop_.on_signal(SIGTERM, on_signal);
    interrupt_ = loop_.on_signal(SIGINT, on_signal);
    sink_timer_ = loop_.every(250ms, [this] { check_sinks(); });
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
        // A camera may come at any time, so systemd must not wait for it.
        supervisor_.ready(why);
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

void Service::start(const Format& format)
{
    if (stop_timer_ || format_ != format)
        return;
    for (const auto& sink : sinks_)
        sink->start(format);
    source_->start();

    const std::string status = fmt::format("processing {}x{}", format.size.width, format.size.height);
    log::info("{}", status);
    supervisor_.ready(status);
    waiting_.reset();
}

void Service::check_sinks()
{
    const auto failed = [](const auto& sink) { return sink->status().failed; };
    if (!stop_timer_ && !sinks_.empty() && std::ranges::all_of(sinks_, failed))
        throw Error("stopping, as no sink is left");
}

void Service::report(const std::exception_ptr& error)
{
    int status = 1;
    try {
        std::rethrow_exception(error);
    } catch (const Error& known) {
        log::error("{}", known.what());
        status = known.exit_status();
    } catch (const std::exception& other) {
        log::error("{}", other.what());
    }
    if (status_ == 0)
        status_ = status;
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
    supervisor_.stopping();
    pipeline_.stop();
    source_->stop();
}

void Service::hurry()
{
    if (!deadline_)
        deadline_ = Clock::now() + kStopTime;
    stop();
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
    if (sinks_stopped()) {
        hurry(); // For a source that is stuck in a driver or on a disk.
        done_ = worker != Kind::Ended || source_->stopped();
    }
    done_ = done_ || (deadline_ && now > *deadline_);
}

bool Service::sinks_stopped() const
{
    return std::ranges::all_of(sinks_, [](const auto& sink) { return sink->stopped(); });
}

bool Service::all_stopped() const
{
    return pipeline_.activity().kind == Pipeline::Activity::Kind::Ended && sinks_stopped() &&
           source_->stopped();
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
            const uint64_t counted = status.delivered + status.too_slow + status.unavailable;
            status.too_slow += statistics.frames - std::min(counted, statistics.frames);
        }
        if (status.failed && !signalled_ && status_ == 0)
            status_ = 1;
    }
    if (statistics.frames != 0 || status_ == 0)
        log::write(log::Level::Info, summarize(statistics, sinks));

    // A thread inside a compiler or a blocked write cannot be joined. The kernel frees the devices.
    if (!all_stopped())
        std::_Exit(status_);
    return status_;
}

} // namespace ungrain
