#pragma once

#include <string_view>

namespace ungrain::tool {

/// Writes a command's result to standard output, or throws an Error. A reader that has left is no failure.
void print(std::string_view text);

/// Writes a message to standard error, with any control characters in names spelt out.
void tell(std::string_view program, std::string_view message);

} // namespace ungrain::tool
