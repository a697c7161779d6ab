#pragma once

#include <string>

namespace ungrain {

/// The machine's cameras and displays, as JSON. What cannot be read is logged and left out.
std::string probe_json();

} // namespace ungrain
