#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/unique_fd.h"
#include "media/clip/format.h"

namespace ungrain {

/// Writes a clip to a file, a pipe or standard output ("-"). One thread uses it at a time.
class ClipWriter {
public:
    /// Replaces the file. Y4M takes only a packed I420 layout. Throws an Error if it cannot.
    ClipWriter(const std::string& path, Container container, const ClipFormat& format);

    /// Writes the first layout.bytes() of `frame`. False if a pipe's reader has left, which the process
    /// survives only if it ignores SIGPIPE. On an Error, a file that this opened ends on a whole frame.
    [[nodiscard]] bool write(std::span<const uint8_t> frame);

private:
    std::string name_;
    UniqueFd fd_;
    bool opened_here_;
    size_t frame_bytes_;
    std::string marker_;
    std::string preamble_; ///< Goes before the next frame.
    int64_t length_ = 0;   ///< Up to the end of the last whole frame.
};

} // namespace ungrain
