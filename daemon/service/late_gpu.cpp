#include "daemon/service/late_gpu.h"

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

#include <glob.h>
#include <pthread.h>
#include <unistd.h>

namespace ungrain {
namespace {

constexpr std::chrono::seconds kPeriod{2};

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

LateGpu::LateGpu(std::set<std::string> known, Trial trial, std::function<void()> on_found)
    : thread_([known = std::move(known), trial = std::move(trial),
               on_found = std::move(on_found)](const std::stop_token& stop) mutable {
          pthread_setname_np(pthread_self(), "late gpu");
          std::mutex mutex;
          std::condition_variable_any never;
          for (std::unique_lock lock(mutex);
               !never.wait_for(lock, stop, kPeriod, [&] { return stop.stop_requested(); });) {
              const std::set<std::string> before = std::exchange(known, gpu_nodes());
              if (!std::ranges::includes(before, known) && trial(stop)) {
                  on_found();
                  return;
              }
          }
      })
{
}

} // namespace ungrain
