#pragma once

#include "isp/api/port.h"
#include "isp/chain.h"
#include "isp/frame_copier.h"

namespace ungrain::api {

/// Runs the chain before the caller asks for the result, so that the device works while the caller does.
///
/// The caller's buffer is not known yet, so this bets on host memory in the format that it last received.
class HeadStart {
public:
    explicit HeadStart(Device& device) : device_(device) {}

    /// Notes where a frame has gone. Other memory may be written directly, which is worth more than starting
    /// early.
    void expect(const CallerPlanes& last);
    /// Takes the chain's ready frame, if it expects host memory.
    void start(Chain& chain);
    bool has_frame() const { return has_frame_; }
    /// Waits for that frame, and writes it to the caller's planes.
    void deliver(const CallerPlanes& caller, Port& port);
    void discard() { has_frame_ = false; }

private:
    Device& device_;
    std::optional<PixelFormat> expected_;
    bool has_frame_ = false;
    Layout layout_;
    std::optional<SharedBuffer> result_;
    Fence done_;
    std::optional<FrameCopier> copier_; ///< For a lost bet.
};

} // namespace ungrain::api
