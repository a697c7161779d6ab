#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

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

/// The recordings and snapshots under way. The main thread owns it.
class TapSet {
public:
    explicit TapSet(Device& device) : device_(device) {}

    /// Takes the connection over. Or throws an Error, and leaves it.
    std::shared_ptr<Tap> add(const Format& format, const TapRequest& request, UniqueFd& connection);
    /// Ends those of any other format.
    void keep_only(const Format& format);
    /// Frees those that have ended.
    void reap();

    void stop(const std::string& why);
    bool stopped() const;
    int recordings() const;

private:
    Device& device_;
    std::optional<Format> format_;
    std::vector<std::shared_ptr<Tap>> taps_;
};

} // namespace ungrain
