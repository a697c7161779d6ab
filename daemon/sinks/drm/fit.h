#pragma once

#include <algorithm>
#include <cstdint>

#include "isp/frame.h"

namespace ungrain {

struct Rect {
    int x = 0;
    int y = 0;
    Size size;

    bool operator==(const Rect&) const = default;
};

/// The largest centred area of `screen` that has the picture's aspect ratio.
inline Rect fit(Size picture, Size screen)
{
    const auto scale = [](int64_t side, int64_t to, int64_t from) {
        return static_cast<int>(std::max<int64_t>(1, (side * to + from / 2) / from));
    };
    const Size size{std::min(screen.width, scale(picture.width, screen.height, picture.height)),
                    std::min(screen.height, scale(picture.height, screen.width, picture.width))};
    return {(screen.width - size.width) / 2, (screen.height - size.height) / 2, size};
}

} // namespace ungrain
