#include "daemon/sinks/taps/stream_tap.h"

#include <algorithm>
#include <random>
#include <utility>

#include <fmt/ranges.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/system_error.h"
#include "daemon/log.h"
#include "daemon/sinks/threaded.h"
#include "media/recording/side_file.h"
#include "settings/config.h"

namespace ungrain {
namespace {

// Enough to ride out a short stall of the client's disk: half a second of 1080p30.
constexpr size_t kPoolBytes = size_t{48} << 20;
constexpr size_t kMinBuffers = 3;
constexpr size_t kMaxBuffers = 64;
// Beyond this many waiting lines, a run of lost frames shares one.
constexpr size_t kMaxWaiting = 256;
// A large buffer means fewer switches between sender and receiver. The kernel may grant less.
constexpr int kSocketBytes = 1 << 20;

/// A frame that waits to be sent or, if it has no buffer, a notice of lost frames.
struct TapEntry {
    Lease<HostBuffer> buffer;
    FrameInfo info;
    std::shared_ptr<const LiveChain> chain;
    uint64_t count = 1;
};

recording::Header make_header(const Device& device, const Format& format)
{
    std::random_device random;
    return {.format = format.packed(PixelFormat::Nv12),
            .device = device.info().name,
            .driver = device.info().driver,
            .schedule = device.schedule().name,
            .program = UNGRAIN_VERSION,
            .id = fmt::format("{:08x}{:08x}", random(), random())};
}

/// Snapshots and pairs have a fixed number of frames, whatever the client asks for.
TapRequest with_length(const TapRequest& request)
{
    if (request.kind == TapRequest::Kind::Recording)
        return request;
    return {request.kind, request.kind == TapRequest::Kind::Pair ? 2 : 1};
}

std::string noise_line(const FrameNoise& noise)
{
    const auto plane = [](const PlaneNoise& each) {
        return fmt::format(R"({{"sigma":[{}],"bands":[{}]}})", fmt::join(each.sigma, ","),
                           fmt::join(each.bands, ","));
    };
    return fmt::format(R"({{"type":"noise","luma":{},"chroma":{}}})", plane(noise.luma),
                       plane(noise.chroma)) +
           '\n';
}

size_t buffer_count(const TapRequest& request, const Layout& layout)
{
    const size_t most = std::clamp(kPoolBytes / layout.bytes(), kMinBuffers, kMaxBuffers);
    return std::clamp<uint64_t>(request.frames.value_or(most), 1, most);
}

class StreamTap final : public Threaded<Tap, TapEntry> {
public:
    StreamTap(Device& device, const Format& format, const TapRequest& request, UniqueFd& connection,
              std::chrono::milliseconds patience)
        : request_(with_length(request)), header_(make_header(device, format)), patience_(patience)
    {
        pool_ = std::make_shared<Pool<HostBuffer>>(buffer_count(request_, header_.format.layout), device,
                                                   header_.format);
        queue_.reserve(kMaxWaiting + 2 * kMaxBuffers + 1);
        connection_ = std::move(connection);
        try {
            sender_ = launch("tap");
        } catch (const std::system_error& error) {
            connection = std::move(connection_);
            throw SystemError("cannot start a thread", error.code().value());
        }
    }

    TapRequest::Kind kind() const override { return request_.kind; }

    bool wants_more() const override
    {
        const std::lock_guard lock(mutex_);
        return !stopping_;
    }

    void stop(const std::string& why) override
    {
        const std::lock_guard lock(mutex_);
        end(why);
    }

    Lease<OutputBuffer> acquire() override
    {
        return wants_more() ? pool_->take().as<OutputBuffer>() : Lease<OutputBuffer>();
    }

    void submit(Lease<OutputBuffer> buffer, const FrameInfo& info,
                const std::shared_ptr<const LiveChain>& chain) override;

    void note_noise(const FrameNoise& noise) override
    {
        const std::lock_guard lock(mutex_);
        noise_ = noise;
    }

private:
    void end(std::string_view why);
    void run(const std::stop_token& stop) override;
    void stream(const std::stop_token& stop);
    bool send(std::string& lines, std::span<const uint8_t> frame, const std::stop_token& stop);
    bool wait(short events, int timeout_ms, const std::stop_token& stop);

    const TapRequest request_;
    const recording::Header header_;
    const std::chrono::milliseconds patience_;
    UniqueFd connection_; ///< The sender's.

    // Under the mutex.
    uint64_t frames_ = 0;
    int64_t elapsed_ns_ = 0;
    std::optional<int64_t> last_timestamp_;
    std::optional<FrameNoise> noise_;
    std::string end_; ///< Why no more frames are taken.

    std::jthread sender_;
};

void StreamTap::submit(Lease<OutputBuffer> buffer, const FrameInfo& info,
                       const std::shared_ptr<const LiveChain>& chain)
{
    const std::lock_guard lock(mutex_);
    // A source that restarts may set its clock back.
    elapsed_ns_ += std::max<int64_t>(info.timestamp_ns - last_timestamp_.value_or(info.timestamp_ns), 0);
    last_timestamp_ = info.timestamp_ns;
    if (request_.seconds && frames_ > 0 && static_cast<double>(elapsed_ns_) / 1e9 >= *request_.seconds)
        end(recording::kComplete);
    if (stopping_)
        return;

    frames_ += buffer ? 1 : 0;
    if (!buffer && queue_.size() >= kMaxWaiting && !queue_.back().buffer)
        ++queue_.back().count;
    else
        queue_.push_back({std::move(buffer).as<HostBuffer>(), info, chain});
    if (request_.frames && frames_ >= *request_.frames)
        end(recording::kComplete);
    bell_.ring();
}

/// With the mutex held.
void StreamTap::end(std::string_view why)
{
    if (!std::exchange(stopping_, true))
        end_ = why;
    bell_.ring();
}

void StreamTap::run(const std::stop_token& stop)
{
    try {
        stream(stop);
    } catch (const std::exception& error) {
        log::warning("a {} has ended early: {}",
                     request_.kind == TapRequest::Kind::Recording ? "recording" : "snapshot", error.what());
    }
    connection_.reset();
}

void StreamTap::stream(const std::stop_token& stop)
{
    ::setsockopt(connection_.get(), SOL_SOCKET, SO_SNDBUF, &kSocketBytes, sizeof kSocketBytes);
    std::string lines = "{\"ok\":true}\n";
    recording::append_line(lines, header_);
    if (!send(lines, {}, stop))
        return;

    std::shared_ptr<const LiveChain> chain;
    const auto idle = [&] { return wait(0, -1, stop); };
    while (const auto entry = next(stop, idle, [] { return true; })) {
        if (entry->chain != chain) {
            chain = entry->chain;
            recording::append_line(lines, recording::ChainState{to_yaml(chain->config), chain->preview});
        }
        std::span<const uint8_t> frame;
        if (entry->buffer) {
            recording::append_line(lines, entry->info);
            frame = entry->buffer->bytes();
        } else {
            recording::append_line(lines, recording::Lost{entry->info, entry->count});
        }
        if (!send(lines, frame, stop))
            return;
    }

    std::unique_lock lock(mutex_);
    if (!stopping_ || !queue_.empty())
        return;
    if (noise_)
        lines += noise_line(*noise_);
    recording::append_line(lines, recording::End{end_});
    lock.unlock();
    send(lines, {}, stop);
}

/// Empties `lines`. False if the client has left.
bool StreamTap::send(std::string& lines, std::span<const uint8_t> frame, const std::stop_token& stop)
{
    auto deadline = Clock::now() + patience_;
    for (auto rest : {std::as_bytes(std::span(lines)), std::as_bytes(frame)}) {
        size_t unsent = rest.size();
        while (!write_rest(connection_.get(), rest, MSG_NOSIGNAL | MSG_DONTWAIT)) {
            if (errno == EPIPE || errno == ECONNRESET)
                return false;
            if (errno != EAGAIN)
                throw SystemError("cannot send to its client");
            // A pair holds up no source, so it may take as long as a slow link needs.
            if (request_.kind == TapRequest::Kind::Pair && rest.size() < unsent)
                deadline = Clock::now() + patience_;
            unsent = rest.size();
            const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
            if (left.count() <= 0)
                throw Error(fmt::format("its client has taken no frame for {} s",
                                        std::chrono::duration<double>(patience_).count()));
            if (!wait(POLLOUT, static_cast<int>(left.count()), stop))
                return false;
        }
    }
    lines.clear();
    return true;
}

/// Returns on `events`, or on any news. False if the client has left, or this is being destroyed. A client
/// that has only shut its sending side, as socat does, is still there.
bool StreamTap::wait(short events, int timeout_ms, const std::stop_token& stop)
{
    return !stop.stop_requested() &&
           (bell_.wait(timeout_ms, {connection_.get(), events}) & (POLLHUP | POLLERR)) == 0 &&
           !stop.stop_requested();
}

} // namespace

std::shared_ptr<Tap> make_tap(Device& device, const Format& format, const TapRequest& request,
                              UniqueFd&& connection, std::chrono::milliseconds patience)
{
    return std::make_shared<StreamTap>(device, format, request, connection, patience);
}

std::shared_ptr<Tap> TapSet::add(const Format& format, const TapRequest& request, UniqueFd& connection)
{
    constexpr int kMostTaps = 4;
    reap();
    // A second recording would reset the chain's history without the first one noting it.
    if (request.kind == TapRequest::Kind::Recording && recordings() > 0)
        throw Error("a recording is under way already; wait for its end, or stop it");
    if (std::ranges::count_if(taps_, [](const auto& tap) { return !tap->stopped(); }) >= kMostTaps)
        throw Error("too many clients are waiting for frames; try again later");
    return taps_.emplace_back(make_tap(device_, format, request, std::move(connection)));
}

void TapSet::keep_only(const Format& format)
{
    if (std::exchange(format_, format) != format)
        stop("the source has changed its format");
}

void TapSet::reap()
{
    std::erase_if(taps_, [](const auto& tap) { return tap->stopped() && tap.use_count() == 1; });
}

void TapSet::stop(const std::string& why)
{
    for (const auto& tap : taps_)
        tap->stop(why);
}

bool TapSet::stopped() const
{
    return std::ranges::all_of(taps_, [](const auto& tap) { return tap->stopped(); });
}

int TapSet::recordings() const
{
    return static_cast<int>(std::ranges::count_if(taps_, [](const auto& tap) {
        return tap->kind() == TapRequest::Kind::Recording && tap->wants_more();
    }));
}

} // namespace ungrain
