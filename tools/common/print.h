#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace ungrain::tool {

using Json = nlohmann::ordered_json;

/// As `--json` prints it. Bytes that are not UTF-8, as a file's name may have, become U+FFFD.
std::string json_text(const Json& json);

/// Writes a command's result to standard output, or throws an Error. A reader that has left is no failure.
void print(std::string_view raw);

/// Writes a message to standard error, with any control characters in names spelt out.
void tell(std::string_view program, std::string_view message);

} // namespace ungrain::tool
