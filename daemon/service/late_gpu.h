#pragma once

#include <functional>
#include <set>
#include <stop_token>
#include <string>
#include <thread>

namespace ungrain {

/// The GPUs' device nodes that this user may open.
std::set<std::string> gpu_nodes();

/// Notices a GPU whose driver loads after `device: auto` has settled for the CPU.
class LateGpu {
public:
    /// Whether the chain runs on a GPU now. A process lists its OpenCL devices only once, so another must
    /// try.
    using Trial = std::function<bool(const std::stop_token&)>;

    /// `known` is gpu_nodes() from before the device was chosen. The callbacks run on a thread of this.
    LateGpu(std::set<std::string> known, Trial trial, std::function<void()> on_found);

private:
    std::jthread thread_;
};

} // namespace ungrain
