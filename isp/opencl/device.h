#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isp/opencl/queue.h"
#include "isp/opencl/route.h"
#include "isp/opencl/schedule.h"

namespace ungrain {

struct DeviceInfo {
    std::string name;
    std::string platform;
    std::string driver; ///< Its version.
    bool is_gpu = false;
    bool is_cpu = false;
    bool shares_host_memory = false;
    bool has_fast_local_memory = false;
    int compute_units = 0;
    size_t local_memory = 0;
    size_t max_group = 0;
    std::vector<Route> routes = {};    ///< Those that it offers, best first.
    bool copies_host_pointers = false; ///< Route::HostPointer works, but the driver copies.
    bool suits_scanout = true;         ///< Whether kernels may write a display's buffers.
};

/// How often a frame is copied between the device and a camera, or a display.
inline int copies_on(const DeviceInfo& device, Route route, bool to_display)
{
    if (route == Route::Copy)
        return to_display ? 2 : 1;
    return route == Route::HostPointer && device.copies_host_pointers ? 1 : 0;
}

/// An OpenCL device. Any thread may make or destroy its buffers and programs. It must outlive all that is
/// made from it. Every OpenCL failure throws an Error.
class Device {
public:
    /// Every OpenCL device of the machine, which may be none.
    static std::vector<DeviceInfo> list();

    /// `selector` is "auto" (a GPU if there is one), "gpu", "cpu" or part of a device's name.
    explicit Device(std::string_view selector = "auto");
    ~Device();

    const DeviceInfo& info() const;

    /// The schedule for programs built from now on. At first, the one that suits the device's properties.
    const Schedule& schedule() const { return schedule_; }
    void set_schedule(const Schedule& schedule) { schedule_ = schedule; }

    /// The only route for the buffers of cameras and displays, if one is forced.
    std::optional<Route> forced_route() const { return forced_route_; }
    /// Throws a ConfigError if the device does not offer it.
    void force_route(std::optional<Route> route);

    /// Is told when the driver refused something and a workaround was used. Any thread that enqueues may call
    /// it.
    void on_warning(std::function<void(const std::string&)> warn) { warn_ = std::move(warn); }

    /// The total size of the Buffers that exist now.
    size_t buffer_bytes() const { return buffer_bytes_; }

    /// For frames, and for transfers between the host and the device that name no other.
    Queue& queue() const { return *queue_; }
    void finish() { queue_->finish(); }

    struct Impl;
    Impl& impl() const { return *impl_; }

private:
    friend class Buffer;
    friend class Kernel;

    Schedule schedule_;
    std::optional<Route> forced_route_;
    std::function<void(const std::string&)> warn_ = [](const std::string&) {};
    std::atomic<size_t> buffer_bytes_ = 0;
    std::unique_ptr<Impl> impl_;
    std::unique_ptr<Queue> queue_;
};

} // namespace ungrain
