#pragma once

#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "base/unique_fd.h"
#include "daemon/pipeline/tap.h"
#include "daemon/status.h"

namespace ungrain {

/// What clients can ask of the daemon. The main thread calls these, and none blocks.
class Commands {
public:
    /// Called once on the main thread, at once or later: with null when the next frame will show the change,
    /// or with the reason why nothing has changed.
    using Done = std::function<void(std::exception_ptr)>;

    virtual ~Commands() = default;

    virtual Status status() const = 0;
    /// Each as for --set. All take effect together, or none.
    virtual void set(std::vector<std::string> settings, Done done) = 0;
    virtual void reload(Done done) = 0;
    virtual void preview(Preview mode, Done done) = 0;
    /// Takes the connection over, and answers on it. Or throws an Error, and leaves it to the caller.
    virtual void tap(const TapRequest& request, UniqueFd& connection) = 0;
};

} // namespace ungrain
