#pragma once

#include <memory>
#include <vector>

#include "base/unique_fd.h"
#include "daemon/pipeline/tap.h"

namespace ungrain {

class Device;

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
