#pragma once

#include <chrono>
#include <memory>

#include "base/unique_fd.h"
#include "daemon/pipeline/tap.h"

namespace ungrain {

class Device;

/// A tap that answers {"ok":true} on a non-blocking socket, and then streams frames on it from a thread of
/// its own (docs/recordings.md). It ends if the client leaves, or needs longer than `patience` for a frame.
/// Destroying it cuts the stream off. If this throws an Error, `connection` is still the caller's.
std::shared_ptr<Tap> make_tap(Device& device, const Format& format, const TapRequest& request,
                              UniqueFd&& connection,
                              std::chrono::milliseconds patience = std::chrono::seconds(10));

} // namespace ungrain
