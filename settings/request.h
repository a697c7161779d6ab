#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "media/preview.h"

namespace ungrain {

/// Without the newline.
inline constexpr size_t kMaxRequestBytes = 65536;

/// The frames that a client asks for.
struct TapRequest {
    enum class Kind {
        Recording, ///< The input, with all that a replay needs. It starts the chain's history afresh.
        InputSnapshot,
        OutputSnapshot,
        Pair, ///< One frame twice: the input, aligned with the result, and the result without any preview.
    };

    Kind kind = Kind::Recording;
    /// A recording ends at whichever comes first, or else when its client leaves.
    std::optional<uint64_t> frames;
    std::optional<double> seconds;
};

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
