#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <span>
#include <thread>

#include "daemon/pipeline/source.h"

namespace ungrain {

class Device;

/// Makes frames in the host's memory. Only a ThreadedSource's thread calls it, so it may block.
class Generator {
public:
    virtual ~Generator() = default;

    virtual ClipFormat open() = 0;
    /// False at the end. Numbers count up from 0, with gaps only if the source is live.
    virtual bool fill(uint64_t number, std::span<uint8_t> frame) = 0;
    /// Corrects the metadata of the frame that was just filled, if more is known than its number.
    virtual void describe(FrameInfo&) const {}
    /// How many frames were skipped since the last call.
    virtual uint64_t take_damaged() { return 0; }
    /// Ends any wait in open() or fill(), now or later. Unlike those, it is called from any thread.
    virtual void interrupt() noexcept {}
};

/// Runs a Generator on a thread of its own.
class ThreadedSource final : public Source {
public:
    struct Options {
        std::string name;
        std::optional<double> fps; ///< Unset: as fast as the frames are taken.
        bool live = false;         ///< Skips frames that are overdue, as a camera would.
    };

    ThreadedSource(Device& device, std::unique_ptr<Generator> generator, Options options);

    bool live() const override { return options_.live; }
    SourceStatus status() const override;
    void open(SourceListener& listener) override;
    void start() override;
    void stop() override { thread_.request_stop(); }
    bool stopped() const override { return !running_; }

private:
    void run(SourceListener& listener, const std::stop_token& stop);

    Device& device_;
    const std::unique_ptr<Generator> generator_;
    const Options options_;

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    Hop hop_;
    bool started_ = false;
    std::atomic<uint64_t> damaged_ = 0;
    std::atomic<bool> running_ = false;
    std::jthread thread_;
};

} // namespace ungrain
