#pragma once

#include <condition_variable>
#include <mutex>

#include "daemon/doorbell.h"
#include "daemon/sinks/stream/gst/elements.h"
#include "daemon/sinks/stream/streaming.h"

namespace ungrain::gst {

/// What a pipeline's threads tell its feed. They may outlive that.
struct News {
    /// Makes a change under the mutex, and wakes the feed's user.
    void tell(auto change)
    {
        const std::lock_guard lock(mutex);
        change();
        bell.ring();
        changed.notify_all();
    }

    const Doorbell bell;
    std::mutex mutex;
    std::condition_variable changed;

    Feed::Progress progress;
    uint64_t taken = 0;
    std::string error;
    std::vector<Feed::Chunk> chunks;
    bool started = false, closing = false, closed = false;
};

/// A pipeline that starts with the daemon's frames. Add the rest to row(), and then call start().
class PipelineFeed final : public Feed {
public:
    /// With `even`, an odd last row or column is left out, since encoders refuse those.
    PipelineFeed(const ClipFormat& format, bool live, bool even);
    ~PipelineFeed() override;

    Row& row() { return row_; }
    const std::shared_ptr<News>& news() const { return news_; }
    /// Counts what leaves the row's present end as the encoder's output.
    void count_packets();
    void start();

    int fd() const override { return news_->bell.fd(); }
    Progress poll() override;
    void push(std::shared_ptr<const uint8_t> pixels, std::chrono::nanoseconds time, bool keyframe) override;
    void end() override;
    std::vector<Chunk> take() override;

private:
    const ClipFormat format_;
    const Size shown_;
    const std::shared_ptr<News> news_ = std::make_shared<News>();
    Row row_;
    GstElement* source_;
    bool encodes_ = false;
    bool running_ = false;
    bool ending_ = false;
};

} // namespace ungrain::gst
