#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "daemon/pipeline/pool.h"
#include "daemon/pipeline/sink.h"
#include "daemon/sinks/output_file.h"

namespace ungrain {

class Device;

/// Writes Y4M, or raw frames if the name's extension says so, on a thread of its own.
class FileSink final : public Sink {
public:
    /// With `lossless`, a FIFO's first reader is waited for. Otherwise frames without a reader are dropped.
    FileSink(Device& device, const std::string& path, bool lossless);
    ~FileSink() override;

    void start(const Format& format) override;
    void stop() override;
    bool stopped() const override;
    SinkStatus status() const override;

    void wait_for_room(const std::stop_token& stop) override;
    Lease<OutputBuffer> acquire() override;
    void submit(Lease<OutputBuffer> buffer) override;

private:
    class Slot;

    void run(const std::stop_token& stop);
    Lease<Slot> next(const std::stop_token& stop);
    bool write(const Slot& slot, const std::stop_token& stop);
    bool connect(const ClipFormat& format, const std::stop_token& stop);

    Device& device_;
    const std::optional<PixelFormat> raw_;
    std::optional<Format> format_; ///< The main thread's.

    // The writer's own.
    OutputFile file_;
    bool await_reader_;
    std::optional<ClipFormat> written_; ///< What the open file holds.

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::shared_ptr<Pool<Slot>> pool_;
    std::vector<Lease<Slot>> queue_;
    SinkStatus status_;
    bool stopping_ = false;
    bool stopped_ = false;

    std::jthread writer_;
};

} // namespace ungrain
