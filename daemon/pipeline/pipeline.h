#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "daemon/pipeline/profile.h"
#include "daemon/pipeline/sink.h"
#include "daemon/pipeline/source.h"
#include "daemon/pipeline/tap.h"
#include "isp/chain.h"
#include "media/preview.h"

namespace ungrain {

class Processor;

/// The worker thread, with one frame in work and one waiting. In lossless mode it may queue a second frame
/// behind the one in work, so that the device does not idle between them. Any thread may call these
/// functions.
class Pipeline {
public:
    /// The callbacks run on the worker.
    struct Options {
        bool lossless = false; ///< The source and the worker wait, where otherwise frames are dropped.
        std::optional<uint64_t> frame_limit;
        /// Answers the latest configure(), with the size of the chain's output.
        std::function<void(const Format&, Size)> on_ready;
        /// A change has given the output another format. The worker waits for resume().
        std::function<void(const Format&)> on_resize;
        std::function<void(std::exception_ptr)> on_end; ///< Null unless the worker failed.
    };

    struct Activity {
        enum class Kind { Idle, Compiling, Processing, Ended };
        Kind kind = Kind::Idle; ///< Waiting for a sink counts as idle.
        Clock::time_point since;
    };

    struct Statistics {
        uint64_t frames = 0;
        uint64_t missed = 0;     ///< Lost before they reached the pipeline.
        uint64_t superseded = 0; ///< Pushed out by a newer frame, because the chain was busy.
        Clock::duration busy{};
        Clock::time_point first_start, last_end;
        Profile profile; ///< Of the last chain.
        std::optional<FrameNoise> noise;

        double fps() const;
    };

    /// The device and the sinks must outlive this, and the worker alone enqueues on the device.
    Pipeline(Device& device, ChainConfig chain, std::vector<Sink*> sinks, Options options);
    ~Pipeline();

    /// Builds the chain for a format, unless it has that size and input already. A waiting frame is dropped.
    /// The next frame must not be pushed before on_ready.
    void configure(const Format& format);
    /// If a frame is waiting already, this replaces it, or in lossless mode blocks.
    void push(Lease<InputBuffer> frame, uint64_t missed = 0);
    /// Takes effect from the next frame. If the change needs a rebuild, `built` is the new chain, already
    /// warmed up.
    void change(const LiveChain& chain, std::unique_ptr<Chain> built);
    /// The sinks take the new size.
    void resume();
    /// The tap gets frames from the next one on, for as long as it wants more.
    void attach(std::shared_ptr<Tap> tap);
    /// Ends the worker after the waiting frame, and those in the chain.
    void drain();
    /// Ends the worker after the frames in work, and those in the chain.
    void stop();

    /// The last that was configured.
    std::optional<Format> format() const;
    Activity activity() const;
    Statistics statistics() const;

private:
    /// What one frame holds, from when it is queued until the sinks have it.
    struct Work {
        Lease<InputBuffer> input;                 ///< Empty while the chain is drained.
        std::vector<Lease<OutputBuffer>> outputs; ///< One for each sink, and then for each tap.
        std::vector<Lease<OutputBuffer>> copies;  ///< One for each tap, as in the next two.
        std::vector<Lease<OutputBuffer>> befores, afters;
        std::optional<FrameInfo> fed, taken;
        Fence done; ///< Only in lossless mode.
        Clock::time_point start;
        std::chrono::nanoseconds own_work{};
    };

    void run(const std::stop_token& stop);
    bool step(const std::stop_token& stop);
    void build(const Format& format, const std::stop_token& stop);
    void process(Lease<InputBuffer> input);
    void enqueue(Work& work);
    void complete(Work& work, bool followed);
    void complete_running(bool followed = false);
    void flush(const std::stop_token& stop);
    void wait_for_room(const std::stop_token& stop);
    void take_changes(const std::stop_token& stop);
    void update_taps(bool feeds);
    void acquire_copies(Work& work);
    void acquire_outputs(Work& work);
    Lease<OutputBuffer> acquire_output(Tap& tap);
    void submit_buffers(Work& work);
    void account(const Work& work, Clock::time_point end, bool followed);
    void set_activity(Activity::Kind kind);

    Device& device_;
    const std::vector<Sink*> sinks_;
    const Options options_;

    // The worker's own.
    std::unique_ptr<Processor> processor_;
    std::shared_ptr<const LiveChain> chain_;
    Format built_for_;
    uint64_t fed_ = 0;
    std::vector<std::shared_ptr<Tap>> taps_;
    Work next_;    ///< Being queued.
    Work running_; ///< Left on the device while the worker looks for another frame, if it has an input.
    StageTimer timer_;
    bool new_chain_ = false;
    bool warned_of_gain_ = false;
    Clock::time_point noise_read_;

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::optional<Format> next_format_;
    std::optional<Format> format_;
    std::shared_ptr<const LiveChain> next_chain_;
    std::unique_ptr<Chain> next_built_;
    std::vector<std::shared_ptr<Tap>> new_taps_;
    Lease<InputBuffer> waiting_;
    bool resizing_ = false;
    bool closed_ = false;
    Activity activity_;
    Statistics statistics_;

    std::jthread worker_;
};

} // namespace ungrain
