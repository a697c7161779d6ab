#include "daemon/service/late_gpu.h"

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

#include <glob.h>
#include <pthread.h>
#include <unistd.h>

#include "base/error.h"
#include "daemon/service/precompile.h"

namespace ungrain {
namespace {

constexpr std::chrono::seconds kGpuSearchPeriod{2};

/// A process lists its OpenCL devices only once, so another must try.
bool runs_on_gpu(const ChainConfig& chain, const std::stop_token& stop)
{
    try {
        return compile_in_child({.device = "gpu", .chain = chain}, stop);
    } catch (const Error&) {
        return false;
    }
}

} // namespace

std::set<std::string> gpu_nodes()
{
    glob_t found{};
    const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
    glob("/dev/{dri/renderD*,mali[0-9]*,kgsl-3d0,galcore,nvidia[0-9]*}", GLOB_BRACE, nullptr, &found);
    std::set<std::string> nodes;
    // udev lets us open a node only some time after it appears.
    for (size_t i = 0; i < found.gl_pathc; ++i)
        if (access(found.gl_pathv[i], R_OK | W_OK) == 0)
            nodes.insert(found.gl_pathv[i]);
    return nodes;
}

std::jthread watch_for_gpu(std::set<std::string> known, const ChainConfig& chain,
                           std::function<void()> on_found)
{
    return std::jthread([known = std::move(known), chain,
                         on_found = std::move(on_found)](const std::stop_token& stop) mutable {
        pthread_setname_np(pthread_self(), "late gpu");
        std::mutex mutex;
        std::condition_variable_any never;
        for (std::unique_lock lock(mutex);
             !never.wait_for(lock, stop, kGpuSearchPeriod, [&] { return stop.stop_requested(); });) {
            const std::set<std::string> before = std::exchange(known, gpu_nodes());
            if (!std::ranges::includes(before, known) && runs_on_gpu(chain, stop)) {
                on_found();
                return;
            }
        }
    });
}

} // namespace ungrain
