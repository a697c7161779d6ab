#pragma once

#include <string>

#include <sys/stat.h>

#include "base/unique_fd.h"

namespace ungrain {

/// A listening, non-blocking Unix socket of mode 0660, and its file.
class Listener {
public:
    /// Replaces a socket that nobody listens on. Throws an Error if anything else is there.
    explicit Listener(std::string path);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener() { remove(); }

    int fd() const { return fd_.get(); }

private:
    void remove() const;

    std::string path_;
    UniqueFd fd_;
    struct stat file_ {};
};

} // namespace ungrain
