#pragma once

#include "daemon/sinks/outage.h"
#include "daemon/sinks/output_file.h"
#include "daemon/sinks/threaded_sink.h"
#include "media/clip/rate_meter.h"
#include "settings/config.h"

namespace ungrain {

/// Writes Y4M, or raw frames if the name's extension says so, on a thread of its own.
class FileSink final : public ThreadedSink {
public:
    using Timing = FileSinkConfig::Timing;

    /// `lossless` is for a source that can wait: a FIFO's first reader is waited for, an error is final, and
    /// segments go by the clip's time. Otherwise frames are dropped until a reader comes or an error passes.
    FileSink(Device& device, const std::string& path, bool lossless, const SeriesLimits& limits = {},
             Timing timing = Timing::Queued, const SinkShape& shape = {});

    void stop() override;
    SinkStatus status() const override;

private:
    void prepare(const Format& format) override;
    void on_submit(const OutputBuffer& frame) override;
    void run(const std::stop_token& stop) override;
    std::optional<Lease<HostBuffer>> next_due(const std::stop_token& stop);
    bool is_measuring() const;
    void publish();
    Fate deliver(const HostBuffer& frame, const std::stop_token& stop);
    Fate keep_time(const HostBuffer& frame, const std::stop_token& stop);
    void fail(const std::exception& error);
    Ratio rate_of(const HostBuffer& frame) const;
    bool write(const HostBuffer& frame, const std::stop_token& stop);
    void lose_reader();
    void close_if_due(const HostBuffer& frame);
    bool connect(const std::stop_token& stop);

    const std::optional<PixelFormat> raw_;
    const bool lossless_;
    const SeriesLimits limits_;
    const Timing timing_;
    std::optional<Format> format_; ///< The main thread's.

    // The writer's own.
    OutputFile file_;
    bool await_reader_ = false;
    std::optional<ClipFormat> written_; ///< Of the last frame.
    uint64_t frames_in_file_ = 0;
    Clock::time_point first_in_file_;
    double period_ = 0;      ///< Seconds a frame, as the file's header says.
    Lease<HostBuffer> last_; ///< For real time: the frame to repeat.
    double lead_ = 0;        ///< Seconds from its capture to the end of what has been written.
    uint64_t repeated_ = 0;
    bool warned_of_gap_ = false;
    Outage outage_;
    std::string trouble_;
    bool failed_ = false;

    // Under the mutex.
    RateMeter meter_;
    std::optional<Clock::time_point> busy_since_; ///< While the writer has a frame.

    std::jthread writer_;
};

} // namespace ungrain
