#include "daemon/sinks/stream/stream_sink.h"

#include "daemon/log.h"

namespace ungrain {
namespace {

/// Matroska's, and the least step between two frames' times.
constexpr std::chrono::milliseconds kTick{1};
/// Past this, frames are copied, or an element that collects many would empty the pool and wait forever.
constexpr long kMostLent = 3;
/// A longer pause of the source starts a new file, so that players need not sit through it.
constexpr std::chrono::minutes kLongestPause{1};

ClipFormat with_rate(ClipFormat format)
{
    format.rate = format.rate.value_or(kRawRate);
    return format;
}

} // namespace

StreamSink::StreamSink(Device& device, Options options, std::unique_ptr<Outlet> outlet)
    : ThreadedSink(device, options.shape), options_(std::move(options)), outlet_(std::move(outlet))
{
    status_.name = options_.name;
    try {
        set_up();
    } catch (const ConfigError& error) {
        throw ConfigError(fmt::format("{}: {}", options_.name, error.what()));
    } catch (const Error& error) {
        // A clip can be run again, but a camera's other sinks would lose their frames for good.
        if (options_.lossless)
            throw Error(fmt::format("{}: {}", options_.name, error.what()));
        fail(error);
    }
    feeder_ = launch("feeder");
}

SinkStatus StreamSink::status() const
{
    SinkStatus status = ThreadedSink::status();
    status.clients = outlet_->clients();
    return status;
}

void StreamSink::prepare(const Format& format)
{
    ClipFormat clip = with_rate(format.packed(PixelFormat::I420));
    clip.layout = gstreamer_layout(format.size);
    if (format_ != clip)
        allocate(clip, kMostLent);
    const std::lock_guard lock(mutex_);
    format_ = clip;
    bell_.ring();
}

bool StreamSink::is_deserted() const
{
    return status_.failed || outlet_->clients() == 0U;
}

void StreamSink::on_submit(const OutputBuffer&)
{
    // Someone who watches wants the newest frame, where a file wants them all.
    if (outlet_->clients() && queue_.size() > 1) {
        ++status_.too_slow;
        queue_.erase(queue_.begin());
    }
}

/// Does the work, unless a failure is still in the way. Returns whether it was done.
bool StreamSink::attempt(auto work)
{
    if (failed_ || outage_.waiting(Clock::now()))
        return false;
    try {
        if (!is_set_up_ && !outlet_->may_recover()) {
            outage_.postpone(Clock::now());
            return false;
        }
        if (!is_set_up_)
            set_up();
        work();
        return true;
    } catch (const std::exception& error) {
        fail(error);
    } catch (const Stopped&) {
        failed_ = true;
    }
    return false;
}

void StreamSink::run(const std::stop_token& stop)
{
    stop_ = stop;
    const auto idle = [this] {
        attempt([this] { tend(); });
        bell_.wait(feed_ || (outage_.active() && !failed_) ? WatchedFeed::kLookEvery.count() : -1,
                   {feed_ ? feed_->feed().fd() : -1, POLLIN});
        return true;
    };
    while (auto frame = next(stop, idle, [] { return true; })) {
        const Clock::time_point captured = (*frame)->captured;
        const bool delivered = attempt([&] { deliver(std::move(*frame)); });
        const std::lock_guard lock(mutex_);
        count(captured, delivered ? Fate::Delivered : Fate::Unavailable);
    }
    if (feed_)
        attempt([this] { finish(); });
    feed_.reset();
}

void StreamSink::fail(const std::exception& error)
{
    feed_.reset();
    outlet_->close(true);
    is_set_up_ = false;
    chosen_for_.reset();
    failed_ = options_.lossless || dynamic_cast<const MissingPackage*>(&error);
    if (outage_.fail(Clock::now()) || failed_)
        log::error("{}: {}; {}", options_.name, error.what(),
                   failed_ ? "this sink has stopped" : "dropping frames until this sink can go on");
    const std::lock_guard lock(mutex_);
    status_.failed = failed_;
    status_.trouble = error.what();
    status_.in_error = true;
}

void StreamSink::set_up()
{
    if (options_.encoder)
        encoders_ = streaming().encoders(*options_.encoder, options_.muxer);
    outlet_->set_up();
    is_set_up_ = true;
}

/// What there is to do between frames.
void StreamSink::tend()
{
    if (feed_ && outlet_->clients() == 0U) {
        feed_.reset();
        outlet_->close(false);
    }
    if (feed_) {
        look();
        return;
    }
    std::unique_lock lock(mutex_);
    const auto format = format_;
    lock.unlock();
    if (format)
        choose_encoder(*format);
    // A server without clients has nothing else to prove.
    if (outlet_->clients() == 0U && outage_.active())
        recover();
}

void StreamSink::recover()
{
    if (outage_.succeed(Clock::now()))
        log::info("{} works again", options_.name);
    const std::lock_guard lock(mutex_);
    status_.trouble.clear();
    status_.in_error = false;
}

/// Takes the first encoder that gives frames back. The last needs no trial, as there is no other left.
void StreamSink::choose_encoder(const ClipFormat& format)
{
    if (!options_.encoder || chosen_for_ == format)
        return;
    std::string passed_over;
    auto candidate = encoders_.begin();
    for (; candidate + 1 != encoders_.end(); ++candidate) {
        try {
            try_encoder(format, *candidate);
            break;
        } catch (const Error& error) {
            passed_over += fmt::format("; {} does not work ({})", *candidate, error.what());
        }
    }
    chosen_for_ = format;
    if (std::exchange(encoder_, *candidate) != *candidate)
        log::info("{}: encoding with {}{}", options_.name, encoder_, passed_over);
    const std::lock_guard lock(mutex_);
    status_.encoder = encoder_;
}

void StreamSink::try_encoder(const ClipFormat& format, const std::string& encoder)
{
    WatchedFeed trial(streaming().encode(format, *options_.encoder, encoder, Streaming::Muxer::None));
    const auto pixels = std::make_shared<std::vector<uint8_t>>(format.layout.bytes());
    const auto await = [&](bool Feed::Progress::*state) {
        while (!(trial.look().*state))
            wait_for(trial);
    };
    await(&Feed::Progress::hungry);
    trial.feed().push({pixels, pixels->data()}, {}, true);
    trial.end();
    await(&Feed::Progress::ended);
    if (trial.progress().done == 0)
        throw Error("it gives nothing back");
}

void StreamSink::deliver(Lease<HostBuffer> frame)
{
    using std::chrono::nanoseconds;
    const ClipFormat& format = frame->format;
    const std::chrono::duration<double> period(1 / format.rate->value());
    nanoseconds time = frame->captured.time_since_epoch();
    if (options_.lossless)
        time = std::chrono::round<nanoseconds>(clip_frames_++ * period);

    if (feed_) {
        await(&Feed::Progress::hungry);
        // Half a period keeps a camera's jitter from deciding which side of a limit a frame is on.
        const bool is_due =
            outlet_->wants_cut(feed_->progress(), (period / 2 + (time - first_)) / std::chrono::seconds(1));
        if (format != fed_ || time - last_ > kLongestPause + period || is_due)
            finish();
    }
    if (!feed_) {
        choose_encoder(format);
        feed_.emplace(outlet_->open(format, encoder_), options_.lossless && !options_.encoder);
        fed_ = format;
        // A server's clients outlast its feeds, so its times go on.
        first_ = outlet_->clients() ? nanoseconds() : time;
        keyframe_ = time;
        last_ = time - kTick;
        await(&Feed::Progress::hungry);
    }
    last_ = time = std::max(time, last_ + kTick);
    const bool keyframe =
        options_.encoder &&
        (outlet_->wants_keyframe() ||
         time - keyframe_ + period / 2 >= std::chrono::duration<double>(options_.encoder->keyframe_interval));
    if (keyframe)
        keyframe_ = time;
    feed_->feed().push(lend(std::move(frame)), time - first_, keyframe);
}

std::shared_ptr<const uint8_t> StreamSink::lend(Lease<HostBuffer> frame)
{
    const std::span<const uint8_t> bytes = frame->bytes();
    if (lent_.use_count() > kMostLent) {
        const auto copy = std::make_shared<std::vector<uint8_t>>(bytes.begin(), bytes.end());
        return {copy, copy->data()};
    }
    return {std::make_shared<std::pair<Lease<HostBuffer>, std::shared_ptr<int>>>(std::move(frame), lent_),
            bytes.data()};
}

const Feed::Progress& StreamSink::look()
{
    const Feed::Progress& progress = feed_->look();
    outlet_->store(feed_->feed());
    // A pipeline may refuse its first frame only after it has taken it.
    if (progress.done > 1)
        recover();
    return progress;
}

void StreamSink::wait_for(const WatchedFeed& feed)
{
    if (stop_.stop_requested())
        throw Stopped();
    // The bell is left alone, since a ring that was taken here would be lost to next().
    pollfd news{feed.feed().fd(), POLLIN};
    poll(&news, 1, WatchedFeed::kLookEvery.count());
}

void StreamSink::await(bool Feed::Progress::*state)
{
    while (!(look().*state))
        wait_for(*feed_);
}

void StreamSink::finish()
{
    feed_->end();
    await(&Feed::Progress::ended);
    feed_.reset();
    outlet_->close(false);
}

} // namespace ungrain
