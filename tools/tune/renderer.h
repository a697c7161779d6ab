#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "isp/chain.h"
#include "isp/frame_copier.h"
#include "isp/noise/model.h"
#include "media/metrics/score.h"
#include "media/preview.h"
#include "tools/tune/frame_window.h"

namespace ungrain::tune {

/// The clips of a session.
struct Clips {
    static constexpr int kLongestRunUp = 8;

    FrameWindow near;   ///< The frame on screen, and its run-up.
    FrameWindow onward; ///< The same clip, for the way from its start, which would evict those.
    std::optional<FrameWindow> reference;
    std::optional<double> gain; ///< Overrules the clip's.
};

struct StageTime {
    std::string id;
    double ms;
};

/// One frame before and after a chain.
struct Picture {
    int frame = 0;
    int first = 0; ///< Where the chain's history began. From 0, the picture is exactly a replay's.
    FrameInfo info;
    Size size;
    std::vector<uint8_t> input; ///< Aligned with the output. Both are packed I420.
    std::vector<uint8_t> output;
    FrameNoise noise; ///< As measured in the input, whatever the chain assumes.
    std::vector<StageTime> times;
    std::optional<Scores> input_scores;
    std::optional<Scores> output_scores;
};

/// Shows any frame of a clip through any chain. Any thread may ask, and the newest request wins.
class Renderer {
public:
    struct Result {
        std::shared_ptr<const Picture> picture; ///< Null if the request has to be repeated, or is stale.
        bool stale = false;
        int done = 0; ///< Frames from the clip's start that the chain has seen.
    };

    Renderer(Device& device, Clips clips);

    /// Without `exact`, the history may be only a short run-up. With it, the chain starts at the clip's first
    /// frame; a long way there is gone in parts, one for each call.
    Result render(const ChainConfig& config, int frame, bool exact);
    /// Makes the requests under way stale.
    void cancel() { ++latest_; }

private:
    /// A clip's frame on its way to I420 on the device.
    struct Import {
        Import(Device& device, const ClipFormat& clip);

        Frame frame();

        ClipFormat format;
        Buffer raw;
        Buffer planar;
    };

    void configure(const ChainConfig& config);
    void restart(int first);
    int run_up() const;
    Frame import(Import& into, const FrameWindow::Entry& entry);
    void feed(FrameWindow& clip);
    FrameInfo advance(FrameWindow& clip);
    std::shared_ptr<const Picture> develop(const FrameInfo& info);
    std::vector<uint8_t> fetch_output();
    std::vector<uint8_t> fetch_aligned(Import& clip);
    void add_scores(Picture& picture);
    std::vector<StageTime> times() const;

    std::atomic<uint64_t> latest_ = 0;
    std::mutex mutex_; ///< Guards all that follows, and the device's queue.
    Device& device_;
    Clips clips_;
    Layout layout_;
    Import input_;
    std::optional<Import> reference_;
    Layout output_layout_;
    std::optional<Buffer> output_;
    std::optional<FrameCopier> copier_;
    NoiseModel noise_;
    std::optional<Chain> chain_;
    std::optional<Aligner> aligner_;

    int first_ = 0; ///< The chain has given the frames from this one, up to but without `next_`.
    int next_ = 0;
    int fed_ = 0; ///< Ahead of `next_` by the frames that the chain holds.
    double frame_ms_ = 0;
    std::map<std::string, std::deque<double>> stage_ms_;
    std::deque<std::shared_ptr<const Picture>> recent_; ///< Exact ones of this chain, for stepping back.
};

} // namespace ungrain::tune
