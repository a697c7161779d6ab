#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "daemon/pipeline/tap.h"
#include "media/preview.h"

namespace ungrain {

/// Without the newline.
inline constexpr size_t kMaxRequestBytes = 65536;

struct ControlRequest {
    enum class Kind { Status, Set, Reload, Preview, Tap };

    Kind kind = Kind::Status;
    std::vector<std::string> settings;
    Preview preview = Preview::Off;
    TapRequest tap;
};

/// Reads one line of the protocol (docs/control.md). Whatever the bytes, it throws only UsageError.
ControlRequest parse_request(std::string_view line);

} // namespace ungrain
