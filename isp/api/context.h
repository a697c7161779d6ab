#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "isp/api/head_start.h"
#include "isp/chain.h"
#include "isp/config/top_level.h"
#include "isp/opencl/device.h"

/// What the C functions of the same names do. Methods throw, and return false for UNGRAIN_AGAIN.
struct UngrainContext {
public:
    explicit UngrainContext(const UngrainSettings& settings);

    UngrainOutput describe(ungrain::Size size) const;
    bool prepare(ungrain::PixelFormat format, ungrain::Size size);
    bool send(const UngrainFrame& frame);
    std::optional<UngrainOutput> peek() const;
    bool receive(UngrainFrame& frame);
    void drain();
    void reset();
    void set(std::string lines);
    UngrainStats stats();

private:
    using Clock = std::chrono::steady_clock;

    UngrainContext(const UngrainSettings& settings, ungrain::config::LibraryConfig config);

    bool ready() const { return head_start_.has_frame() || (chain_ && chain_->ready()); }
    /// Makes the chain fit the size and the latest settings, unless frames have to come out first.
    bool settle(ungrain::Size size);
    /// After a failure of the device, nobody can tell which frames are whole.
    template <class Work>
    void on_device(Work work);

    ungrain::ChainConfig config_; ///< For the frames that are sent from now on.
    const bool time_stages_;
    std::string warning_;
    const std::unique_ptr<ungrain::Device> device_;
    ungrain::api::Port in_, out_;
    ungrain::api::HeadStart head_start_;
    // The chains come after the ports, so that they wait for the device before the ports' memory is freed.
    std::unique_ptr<ungrain::Chain> chain_;
    std::unique_ptr<ungrain::Chain> successor_; ///< Built by set(), and waiting for the chain to be empty.
    std::vector<UngrainFrame> sent_;            ///< Oldest first, for their metadata.

    uint64_t frames_ = 0;
    uint64_t timed_frames_ = 0; ///< Since the chain's meters started.
    Clock::duration send_time_{}, frame_time_{};
    // What the last UngrainStats points to.
    std::string route_;
    std::vector<ungrain::Chain::Cost> costs_;
    std::vector<const char*> stage_ids_;
    std::vector<double> stage_ms_;
};
