#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "isp/frame.h"

namespace ungrain {

/// A harbour at dusk, with things that move and a camera's noise: footage for machines without a camera.
class Pattern {
public:
    static constexpr ColorSpace kColor{Matrix::Bt601, Range::Limited};

    /// Paints all that frames have in common, which takes far longer than a frame does.
    explicit Pattern(Size size);
    ~Pattern();

    /// Writes frame `number` into `memory`. The layout has this pattern's size; its padding is left alone.
    /// `sigma` is the RMS of the luma noise in mid-grey, in code values; 0 gives the clean scene. The same
    /// arguments give the same picture, in any order and on any thread.
    void render(uint64_t number, double sigma, const Layout& layout, std::span<uint8_t> memory) const;

private:
    struct Impl;
    std::unique_ptr<const Impl> impl_;
};

} // namespace ungrain
