#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ungrain {

/// How pixels get between a buffer from elsewhere and the kernels, from best to worst.
enum class Route {
    Khronos,     ///< The device imports the dma-buf, by cl_khr_external_memory.
    Arm,         ///< The same by cl_arm_import_memory.
    HostPointer, ///< The kernels work on the host's memory.
    Copy,
};

std::string_view to_string(Route route);

/// The values of the key `route`: "auto", and then each Route in order.
inline std::vector<std::string_view> route_names()
{
    return {"auto", "khronos", "arm", "host_pointer", "copy"};
}

inline std::string_view route_name(std::optional<Route> route)
{
    return route_names()[route ? static_cast<size_t>(*route) + 1 : 0];
}

/// How frames get from a source to the device, or from there to a sink.
struct Hop {
    std::string route; ///< Empty while there are no buffers.
    int copies = 0;
    std::string reason;

    std::string describe() const { return route + " (" + reason + ")"; }
};

} // namespace ungrain
