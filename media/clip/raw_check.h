#pragma once

// What the length of raw bytes, and a sample of them, say of their layout.

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "media/clip/options.h"

namespace ungrain {

/// Headerless frames, or a part of them.
struct RawBytes {
    enum class Holds { Frames, OneFrame, Beginning };

    Holds holds;
    uint64_t length;
    std::function<void(uint64_t offset, std::span<uint8_t> to)> read;

    /// Refers to `bytes`.
    static RawBytes in_memory(Holds holds, std::span<const uint8_t> bytes);
    /// Whether the length is right for that layout. Always false if these bytes are only the start of a clip.
    bool fits(const Layout& layout) const;
};

/// Whether there is a second frame, and the picture breaks off where each of the first few ends.
bool frames_end_at_seams(const RawBytes& bytes, const Layout& layout);

/// The evidence against the layout from `options`, and how to fix it, as a clause. Empty if there is none.
std::string doubt_layout(const RawBytes& bytes, const Layout& assumed, const ClipOptions& options);

} // namespace ungrain
