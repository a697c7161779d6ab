#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "isp/frame.h"
#include "isp/opencl/schedule.h"

struct _cl_program; // NOLINT(bugprone-reserved-identifier): OpenCL's own names, without its header
struct _cl_kernel;  // NOLINT(bugprone-reserved-identifier)
struct _cl_event;   // NOLINT(bugprone-reserved-identifier)

namespace ungrain {

class Device;
class Queue;

struct Define {
    std::string_view name;
    int value;
};

/// One file of kernels/, compiled for a device's schedule. The file may #include others of that folder.
/// The device keeps what it has compiled, so a Program need not outlive its kernels.
class Program {
public:
    /// The local memory that the kernels need in a schedule, in bytes. See kernels/sizes.h.
    using Scratch = std::function<size_t(const Schedule&)>;

    /// A stage may adapt the device's schedule. Its tile shrinks until the scratch memory fits the device.
    Program(Device& device, std::string_view file, std::initializer_list<Define> defines = {},
            const Scratch& scratch = {}, const std::optional<Schedule>& schedule = {});

private:
    friend class Kernel;
    Device& device_;
    Schedule schedule_;
    _cl_program* handle_; ///< The device owns it.
};

/// A kernel that gives each tile of an area to one work-group, as kernels/tile.cl describes.
class Kernel {
public:
    Kernel(const Program& program, const char* name);

    /// Queues the kernel over `area`, counting `bytes` of memory traffic. A Plane stands for a SOURCE() or
    /// TARGET() parameter, a Size for an int2, a Buffer for a pointer, a tuple for its elements, and any
    /// other value for itself.
    template <class... Args>
    void run(Queue& queue, Size area, size_t bytes, const Args&... args)
    {
        queue_ = &queue;
        next_argument_ = 0;
        (push(args), ...);
        launch(area, bytes);
    }

private:
    void push(const Buffer& buffer);
    void push(const Plane& plane);
    template <class... Args>
    void push(const std::tuple<Args...>& args)
    {
        std::apply([this](const auto&... each) { (this->push(each), ...); }, args);
    }
    template <class T>
    void push(const T& value)
    {
        static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, double> && sizeof(T) % 4 == 0);
        push_bytes(&value, sizeof value);
    }
    void push_bytes(const void* value, size_t size);
    _cl_event* start(Size area);
    void launch(Size area, size_t bytes);

    Device& device_;
    const char* name_;
    Size tile_;
    size_t group_;
    bool has_started_ = false; ///< In a group of that size.
    int refusals_ = 0;         ///< Consecutive refusals of that group size.
    bool is_new_ = true;
    Queue* queue_ = nullptr; ///< Of the run() under way.
    unsigned next_argument_ = 0;
    std::shared_ptr<_cl_kernel> handle_;
};

} // namespace ungrain
