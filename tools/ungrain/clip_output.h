#pragma once

#include <optional>
#include <string>

#include "media/clip/reader.h"
#include "media/clip/writer.h"
#include "media/series/claims.h"

namespace ungrain::tool {

/// A clip or numbered pictures, as the name's extension says. Nothing is created before the first frame.
class ClipOutput {
public:
    /// Keeps all of `format` but its pixel format. `frames` is how many there will be at most, if known.
    /// Throws a UsageError if the name is of no known kind, or is that of `input`, of a file in use or of a
    /// recording.
    ClipOutput(std::string path, const ClipFormat& format, std::optional<uint64_t> frames,
               const ClipReader* input = nullptr);

    const Layout& layout() const { return format_.layout; }

    /// False if a pipe's reader has left.
    [[nodiscard]] bool write(std::span<const uint8_t> frame);

private:
    std::string path_;
    ClipFormat format_;
    uint64_t written_ = 0;
    std::optional<ClipWriter> clip_;
    FileClaims claims_;
};

} // namespace ungrain::tool
