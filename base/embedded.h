#pragma once

#include <span>
#include <string_view>

namespace ungrain {

/// A text file compiled into the program by cmake/Embed.cmake.
struct EmbeddedFile {
    std::string_view name;
    std::string_view text;
};

} // namespace ungrain
