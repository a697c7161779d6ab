#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "isp/frame.h"

namespace ungrain {

/// What JPEG prescribes, whatever a camera's driver says.
inline constexpr ColorSpace kJpegColor{Matrix::Bt601, Range::Full};

/// Turns JPEG pictures of one size into I420, without a detour through RGB. One thread uses it at a time.
class JpegDecoder {
public:
    /// The size in a picture's header, if it is within the limits and the picture is long enough to have it.
    static std::optional<Size> claimed_size(std::string_view jpeg);

    explicit JpegDecoder(Size size)
        : size_(size), planes_(std::make_unique_for_overwrite<uint8_t[]>(3 * padded_size().area()))
    {
    }

    Layout layout() const { return Layout::packed(PixelFormat::I420, size_); }

    /// Returns why the picture cannot be used, or nothing if it is intact and has this decoder's size.
    [[nodiscard]] std::string decode(std::string_view jpeg);
    /// Writes the picture that was just decoded, in layout().
    void copy_to(std::span<uint8_t> frame) const;

private:
    /// libturbojpeg rounds a plane's sides up to whole chroma samples, which cover at most four pixels.
    Size padded_size() const { return {size_.width + 4, size_.height + 4}; }
    uint8_t* plane(int index) const { return planes_.get() + index * padded_size().area(); }

    Size size_;
    std::unique_ptr<uint8_t[]> planes_; ///< Y, U and V, each with room for 4:4:4.
    std::optional<Size> chroma_step_;   ///< The pixels that a chroma sample covers. Empty for grey.
};

} // namespace ungrain
