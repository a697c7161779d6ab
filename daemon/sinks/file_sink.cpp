#include "daemon/sinks/file_sink.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "daemon/log.h"
#include "media/clip/names.h"
#include "media/clip/reader.h"
#include "media/clip/y4m.h"

namespace ungrain {
namespace {

constexpr std::chrono::seconds kStall{1};
/// A longer gap is not filled. The copies would come as one burst, and a slow reader would never catch up.
constexpr double kLongestGapSeconds = 10;
/// In frame periods. It is above 0.5, so that jitter does not cause alternating repeats and skips.
constexpr double kSlack = 0.75;

// A file's first frames wait for this many intervals, or this long, if the rate has to be measured.
constexpr size_t kIntervalsToMeasure = 8;
constexpr std::chrono::seconds kLongestMeasuring{3};

constexpr std::string_view kNoReader = "waiting for a reader";

double seconds_between(Clock::time_point from, Clock::time_point to)
{
    return std::chrono::duration<double>(to - from).count();
}

} // namespace

FileSink::FileSink(Device& device, const std::string& path, bool lossless, const SeriesLimits& limits,
                   Timing timing, const SinkShape& shape)
    : ThreadedSink(device, shape), raw_(raw_format_of(path)), lossless_(lossless), limits_(limits),
      // A source that waits leaves no gaps.
      timing_(lossless && timing == Timing::RealTime ? Timing::Queued : timing),
      file_(path, limits, !lossless)
{
    status_.name = file_.name();
    try {
        file_.try_out();
        await_reader_ = lossless && file_.kind() == OutputFile::Kind::Fifo && !file_.is_open();
        if (file_.kind() == OutputFile::Kind::Fifo && !file_.is_open()) {
            log::info("{} has no reader yet", file_.name());
            trouble_ = kNoReader;
        }
    } catch (const Error& error) {
        // A clip can be run again, but a camera's other sinks would lose their frames for good.
        if (lossless)
            throw;
        fail(error);
    }
    publish();
    writer_ = launch("writer");
}

void FileSink::prepare(const Format& format)
{
    if (format_ == format)
        return;
    const ClipFormat clip = format.packed(raw_.value_or(PixelFormat::I420));
    try {
        limits_.check(clip.layout.bytes());
    } catch (const ConfigError& error) {
        const std::string text = fmt::format("{}: {}", file_.name(), error.what());
        // A camera that comes back with a larger picture must not end the service for good.
        if (!format_)
            throw ConfigError(text);
        log::warning("{}", text);
    }
    allocate(clip, timing_ == Timing::RealTime ? 1 : 0);
    format_ = format;
    const std::lock_guard lock(mutex_);
    meter_ = {};
}

void FileSink::stop()
{
    file_.retire(); // Now, since the process may end while the writer is blocked.
    ThreadedSink::stop();
}

SinkStatus FileSink::status() const
{
    SinkStatus status = ThreadedSink::status();
    const std::lock_guard lock(mutex_);
    if (status.trouble.empty() && busy_since_ && Clock::now() - *busy_since_ > kStall)
        status.trouble = file_.kind() == OutputFile::Kind::Regular ? "the disk is not taking frames"
                                                                   : "the reader is not taking frames";
    return status;
}

void FileSink::on_submit(const OutputBuffer& frame)
{
    meter_.add(std::chrono::nanoseconds(frame.captured.time_since_epoch()).count());
    if (timing_ == Timing::Newest && !status_.holds_source) {
        status_.too_slow += queue_.size();
        queue_.clear();
    }
}

void FileSink::run(const std::stop_token& stop)
{
    while (auto frame = next_due(stop)) {
        std::unique_lock lock(mutex_);
        busy_since_ = Clock::now();
        lock.unlock();
        const Fate fate = deliver(**frame, stop);
        lock.lock();
        count((*frame)->captured, fate);
        if (fate == Fate::Delivered && timing_ == Timing::RealTime)
            last_ = std::move(*frame);
        publish();
        busy_since_.reset();
    }
    file_.close();
}

/// Copies the writer's state into the status. The mutex must be held.
void FileSink::publish()
{
    status_.failed = failed_;
    status_.trouble = trouble_;
    status_.repeated = repeated_;
    status_.in_error = outage_.active() && trouble_ != kNoReader;
    status_.holds_source = await_reader_;
}

/// Empty at the end.
std::optional<Lease<HostBuffer>> FileSink::next_due(const std::stop_token& stop)
{
    // Nothing signals that a pipe has become empty.
    constexpr int kLookAgainMs = 2;
    // A frame would grow old in the pipe, while here a newer one can replace it.
    const auto is_behind = [this] { return timing_ == Timing::Newest && file_.has_backlog(); };
    bool behind = is_behind();
    std::optional<Clock::time_point> held_since;
    const auto idle = [&] {
        if (!file_.idle(bell_, held_since ? kLookAgainMs : -1) ||
            (behind && held_since && file_.evict_reader(*held_since)))
            lose_reader();
        behind = is_behind();
        const std::lock_guard lock(mutex_);
        publish();
        return true;
    };
    return next(stop, idle, [&] {
        held_since = held_since.value_or(Clock::now());
        busy_since_ = behind ? held_since : std::nullopt;
        return !behind && !(is_measuring() && Clock::now() - *held_since < kLongestMeasuring);
    });
}

/// Whether the next frame needs a measured rate, and more frames would make that more accurate. The mutex
/// must be held.
bool FileSink::is_measuring() const
{
    const ClipFormat& format = queue_.front()->format;
    // One buffer must stay free, or a frame would be dropped.
    return !format.rate && !lossless_ && (!raw_ || timing_ == Timing::RealTime) && written_ != format &&
           meter_.count() < std::min(kIntervalsToMeasure, pool_->size() - 2);
}

Ratio FileSink::rate_of(const HostBuffer& frame) const
{
    const std::lock_guard lock(mutex_);
    return frame.format.rate.value_or(lossless_ ? kRawRate : meter_.rate().value_or(kRawRate));
}

/// Writes the frame, unless an error is still in the way.
FileSink::Fate FileSink::deliver(const HostBuffer& frame, const std::stop_token& stop)
{
    if (failed_ || outage_.waiting(Clock::now()))
        return Fate::Unavailable;
    if (outage_.active() && !file_.has_room(frame.bytes().size())) {
        outage_.postpone(Clock::now());
        return Fate::Unavailable;
    }
    try {
        if (const Fate fate = keep_time(frame, stop); fate != Fate::Delivered)
            return fate;
    } catch (const std::exception& error) {
        fail(error);
        return Fate::Unavailable;
    }
    trouble_.clear();
    if (outage_.succeed(Clock::now()))
        log::info("writing again, to {}", file_.current_name());
    return Fate::Delivered;
}

/// Writes the frame. For real time, it first repeats the last one up to this one's time, or leaves this one
/// out if the file is past that.
FileSink::Fate FileSink::keep_time(const HostBuffer& frame, const std::stop_token& stop)
{
    double gap = 0;
    if (last_ && file_.is_open() && written_ == frame.format)
        gap = seconds_between(last_->captured, frame.captured) - lead_;
    if (std::abs(gap) > kLongestGapSeconds) {
        if (!std::exchange(warned_of_gap_, true))
            log::warning(
                "{} leaves out a gap of {:.0f} s; the source has paused, or the writing is slower than "
                "real time",
                file_.name(), gap);
        gap = 0;
    }
    if (gap < -kSlack * period_)
        return Fate::Surplus;
    for (; gap > kSlack * period_; gap -= period_, ++repeated_)
        if (!write(*last_, stop))
            return Fate::Unavailable;
    if (!write(frame, stop))
        return Fate::Unavailable;
    lead_ = period_ - gap;
    return Fate::Delivered;
}

void FileSink::fail(const std::exception& error)
{
    file_.abandon();
    trouble_ = error.what();
    failed_ = lossless_ || !file_.can_reopen();
    if (failed_)
        log::error("{}; this sink has stopped", trouble_);
    else if (outage_.fail(Clock::now()))
        log::error("{}; dropping frames until this sink can go on", trouble_);
}

bool FileSink::write(const HostBuffer& frame, const std::stop_token& stop)
{
    if (file_.is_open() && frames_in_file_ != 0)
        close_if_due(frame);
    if (!connect(stop))
        return false;

    std::string header;
    std::string_view prefix = raw_ ? "" : kY4mFrameMarker;
    if (frames_in_file_ == 0) {
        // Segments go unmentioned, as they may come every few seconds for months.
        if (written_ != frame.format || file_.kind() == OutputFile::Kind::Fifo)
            log::info("writing {} to {}", raw_ ? "raw frames" : "Y4M", file_.current_name());
        const Ratio rate = rate_of(frame);
        period_ = 1 / rate.value();
        // If a clip has no frame rate, the output has none either, as in a replay.
        ClipFormat stated = frame.format;
        if (!lossless_)
            stated.rate = rate;
        if (!raw_)
            prefix = header = y4m_header(stated).append(prefix);
        written_ = frame.format;
        first_in_file_ = frame.captured;
    }
    if (file_.write(prefix, frame.bytes(), stop)) {
        ++frames_in_file_;
        return true;
    }
    if (stop.stop_requested())
        return false;

    if (file_.kind() != OutputFile::Kind::Fifo)
        throw Error(fmt::format("the reader of {} has left", file_.name()));
    lose_reader();
    return false;
}

void FileSink::lose_reader()
{
    file_.close();
    trouble_ = kNoReader;
    log::warning("the reader of {} has left; dropping frames until another comes", file_.name());
}

/// Closes the file if this frame does not belong in it.
void FileSink::close_if_due(const HostBuffer& frame)
{
    if (written_ != frame.format) {
        if (!file_.can_reopen())
            throw Error(fmt::format("the source's format has changed, which the reader of {} cannot follow; "
                                    "fix source.size in the configuration, or give the sink a size",
                                    file_.name()));
        if (file_.kind() == OutputFile::Kind::Fifo)
            log::warning("the source's format has changed, so the stream in {} ends; start its reader again",
                         file_.name());
        file_.hang_up();
    } else if (file_.was_deleted()) {
        log::warning("{} was deleted; going on in a new file", file_.current_name());
        file_.close();
    } else {
        // Half a frame's time keeps a camera's jitter from deciding which side of the cut a frame is on.
        const auto frames = static_cast<double>(frames_in_file_);
        const double span = seconds_between(first_in_file_, frame.captured);
        const double seconds = lossless_ || timing_ == Timing::RealTime
                                   ? frames * period_
                                   : span + std::min(period_, span / frames) / 2;
        if (file_.wants_cut(frame.bytes().size() + (raw_ ? 0 : kY4mFrameMarker.size()), seconds))
            file_.close();
    }
}

/// Makes sure that the file is open. False if a FIFO has no reader.
bool FileSink::connect(const std::stop_token& stop)
{
    if (!file_.is_open()) {
        frames_in_file_ = 0;
        // Nothing signals a reader's arrival but a blocking open(), which could not be interrupted.
        while (!file_.open()) {
            trouble_ = kNoReader;
            if (!await_reader_ || stop.stop_requested())
                return false;
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
        await_reader_ = false;
        // Now, since the first write may block.
        const std::lock_guard lock(mutex_);
        status_.trouble.clear();
        status_.holds_source = false;
    }
    return true;
}

} // namespace ungrain
