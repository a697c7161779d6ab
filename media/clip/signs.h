#pragma once

// What a sample of raw bytes says of the picture in them.

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "isp/frame.h"

namespace ungrain {

/// Headerless frames, or a part of them.
struct RawBytes {
    enum class Holds { Frames, OneFrame, Beginning };

    Holds holds;
    uint64_t length;
    std::function<void(uint64_t offset, std::span<uint8_t> to)> read;

    /// Refers to `bytes`.
    static RawBytes in_memory(Holds holds, std::span<const uint8_t> bytes);
    /// Whether the length is right for that layout. That of a beginning is right for none.
    bool fits(const Layout& layout) const;
};

/// How much bytes differ from those some way on, at two such distances.
struct Contest {
    double first = 0; ///< The mean absolute difference.
    double second = 0;
    double margin = 0; ///< The ratio under which chance is no explanation.

    bool first_wins() const { return first + 0.5 < second && first < margin * second; }
    bool second_wins() const { return Contest{second, first, margin}.first_wins(); }
    /// Motion makes frames a weaker sign than rows, so they are held to this.
    bool first_wins_by_far() const { return first_wins() && first < second / 2; }
};

/// Nothing wins if the bytes are too few.
Contest compare_distances(const RawBytes& bytes, uint64_t first, uint64_t second);

/// Whether the rows on either side of `offset` differ far more than those beside them.
bool has_seam(const RawBytes& bytes, uint64_t offset, size_t stride);

/// Whether there is a second frame, and the first few all end at a seam. Motion does not disturb this sign.
bool frames_end_at_seams(const RawBytes& bytes, const Layout& layout);

/// FFmpeg's name for the format, if the samples are evidently of two bytes each. Otherwise empty.
/// `long_rows`: its rows have shown themselves to be twice as long as assumed.
std::string deep_format(const RawBytes& bytes, PixelFormat assumed, bool long_rows);

} // namespace ungrain
