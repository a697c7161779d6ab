#include "daemon/sources/libcamera/choose_camera.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "base/error.h"

namespace ungrain {

size_t choose_camera(std::span<const CameraName> cameras, const std::string& selector,
                     const std::function<bool(size_t)>& shows_color)
{
    if (cameras.empty())
        throw Error(
            "libcamera finds none; check the cable, the driver, and that this user is in the video group");

    // A short number is a position. Anything else, such as 5647, may be part of a name.
    const bool by_number = !selector.empty() && selector.size() <= 2 &&
                           selector.find_first_not_of("0123456789") == std::string::npos;
    std::vector<size_t> matches;
    std::vector<std::string> labels;
    for (size_t i = 0; i < cameras.size(); ++i) {
        const auto& [id, model] = cameras[i];
        const bool named =
            id.find(selector) != std::string::npos || model.find(selector) != std::string::npos;
        if (by_number ? selector == std::to_string(i + 1) : named)
            matches.push_back(i);
        labels.push_back(fmt::format("{}: {} ({})", i + 1, model, id));
    }
    if (matches.empty())
        throw Error(fmt::format("none matches '{}' among {}; set source.camera to one of them", selector,
                                fmt::join(labels, ", ")));
    if (matches.size() == 1)
        return matches[0];
    const auto best = std::ranges::find_if(matches, shows_color);
    return best != matches.end() ? *best : matches[0];
}

} // namespace ungrain
