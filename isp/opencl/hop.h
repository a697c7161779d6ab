#pragma once

#include <string>

namespace ungrain {

/// How frames get from a source to the device, or from there to a sink.
struct Hop {
    std::string route; ///< Empty while there are no buffers.
    int copies = 0;
    std::string reason;

    std::string describe() const { return route + " (" + reason + ")"; }
};

} // namespace ungrain
