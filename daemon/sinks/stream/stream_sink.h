#pragma once

#include "daemon/sinks/outage.h"
#include "daemon/sinks/stream/watched_feed.h"
#include "daemon/sinks/threaded_sink.h"

namespace ungrain {

/// Where a StreamSink's frames end. One thread uses it at a time, and any call may throw.
class Outlet {
public:
    virtual ~Outlet() = default;

    /// Finds mistakes early, and gets ready for frames. It is called again after every failure.
    virtual void set_up() = 0;
    /// `encoder` is empty for an outlet that needs none.
    virtual std::unique_ptr<Feed> open(const ClipFormat& format, const std::string& encoder) = 0;
    /// Follows every Feed::poll().
    virtual void store(Feed&) {}
    /// Follows the end of every feed, and every failure. It does not throw.
    virtual void close(bool /*failed*/) {}

    /// Whether the next frame belongs in a new feed. It comes `seconds` after this one's first.
    virtual bool wants_cut(const Feed::Progress&, double /*seconds*/) { return false; }
    virtual bool wants_keyframe() { return false; }
    /// False while the cause of a failure is plainly still there.
    virtual bool may_recover() { return true; }
    /// Only for a server. Any thread may ask.
    virtual std::optional<size_t> clients() const { return std::nullopt; }
};

/// Feeds a GStreamer pipeline, and replaces one that fails or stalls.
class StreamSink final : public ThreadedSink {
public:
    struct Options {
        std::string name;
        SinkShape shape;
        bool lossless = false;
        std::optional<EncoderConfig> encoder;
        Streaming::Muxer muxer = Streaming::Muxer::None;
    };

    StreamSink(Device& device, Options options, std::unique_ptr<Outlet> outlet);

    SinkStatus status() const override;

private:
    struct Stopped {};

    void prepare(const Format& format) override;
    bool is_deserted() const override;
    void on_submit(const OutputBuffer& frame) override;

    void run(const std::stop_token& stop) override;
    bool attempt(auto work);
    void fail(const std::exception& error);
    void set_up();
    void tend();
    void recover();
    void choose_encoder(const ClipFormat& format);
    void try_encoder(const ClipFormat& format, const std::string& encoder);
    void deliver(Lease<HostBuffer> frame);
    std::shared_ptr<const uint8_t> lend(Lease<HostBuffer> frame);
    const Feed::Progress& look();
    void wait_for(const WatchedFeed& feed);
    void await(bool Feed::Progress::*state);
    void finish();

    const Options options_;
    const std::unique_ptr<Outlet> outlet_;
    std::optional<ClipFormat> format_; ///< Under the mutex. The latest from prepare().

    // The feeder's own.
    std::stop_token stop_;
    bool is_set_up_ = false;
    bool failed_ = false;
    Outage outage_;
    std::vector<std::string> encoders_;
    std::string encoder_;
    std::optional<ClipFormat> chosen_for_;
    /// Its use count, less one, is that of the frames which GStreamer holds.
    std::shared_ptr<int> lent_ = std::make_shared<int>();

    std::optional<WatchedFeed> feed_;
    ClipFormat fed_;
    int64_t clip_frames_ = 0;
    std::chrono::nanoseconds first_{}, last_{}, keyframe_{}; ///< Times of frames.

    std::jthread feeder_;
};

} // namespace ungrain
