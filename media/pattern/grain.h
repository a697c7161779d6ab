#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ungrain::pattern {

/// A camera's noise. Each row of each frame is mixed from its own random stretches of two long strips of
/// noise, which costs no random number a sample, and leaves nothing that a motion search could match.
class Grain {
public:
    explicit Grain(int width);

    /// Grows with brightness, and neighbours are slightly alike, as after demosaicing.
    void add_to_luma(std::span<uint8_t> row, uint64_t frame, int y, float sigma) const;
    /// Fine noise over coarse blotches. `plane` is 1 or 2, and `sigma` is that of the luma.
    void add_to_chroma(std::span<uint8_t> row, uint64_t frame, int plane, int y, float sigma) const;

private:
    std::vector<float> fine_;
    std::vector<float> coarse_;
};

} // namespace ungrain::pattern
