#pragma once

#include <functional>
#include <set>
#include <string>
#include <thread>

namespace ungrain {

struct ChainConfig;

/// The GPUs' device nodes that this user may open.
std::set<std::string> gpu_nodes();

/// Notices a GPU whose driver loads after `device: auto` has settled for the CPU.
/// `known` is gpu_nodes() from before the device was chosen. The thread calls `on_found` once `chain` runs
/// on a GPU.
[[nodiscard]] std::jthread watch_for_gpu(std::set<std::string> known, const ChainConfig& chain,
                                         std::function<void()> on_found);

} // namespace ungrain
