#pragma once

#include <mutex>
#include <string>

#include <sys/types.h>

#include "base/unique_fd.h"

namespace ungrain {

/// Finds a FIFO's readers, and gives each a pipe of its own.
///
/// All who open one FIFO share its bytes, so a second reader would get no header and spoil the first one's
/// frames. While a reader is served, its FIFO therefore swaps names with a hidden spare one, on which the
/// next reader waits. If the folder allows no spare, readers share the FIFO.
///
/// One thread uses it, but any may call retire().
class Fifo {
public:
    explicit Fifo(std::string path) : path_(std::move(path)) {}
    Fifo(const Fifo&) = delete;
    Fifo& operator=(const Fifo&) = delete;
    ~Fifo() { retire(); }

    /// The writing end for the next reader, or nothing if there is none. Close the last one first.
    UniqueFd accept();
    /// Whether another reader waits behind the one that is being served.
    bool has_next();
    /// Call this before closing a pipe that still has its reader, which is then not taken for a new one.
    void dismiss(const UniqueFd& pipe);
    /// Puts the user's FIFO back for good, and removes the spare.
    void retire();

private:
    UniqueFd connect(const std::string& path);
    void make_spare();
    void swap();

    const std::string path_;
    UniqueFd next_;
    ino_t dismissed_ = 0; ///< The FIFO that a dismissed reader has open.
    UniqueFd departures_; ///< An inotify descriptor, which gets an event when that reader leaves.

    std::mutex mutex_;
    std::string visible_; ///< `path_`, with its links followed.
    std::string hidden_;  ///< Empty without a spare.
    ino_t spare_ = 0;
    UniqueFd pin_; ///< Keeps a new FIFO from getting the number of a spare that the user has removed.
    bool retired_ = false;
};

} // namespace ungrain
