#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "isp/frame.h"

namespace ungrain {

/// Enough for the widest picture at four bytes a pixel.
inline constexpr size_t kMaxStride = size_t{4} * kMaxSide;
inline constexpr size_t kMaxChromaOffset = kMaxStride * kMaxSide;
/// Kernels address a frame with 32-bit integers.
inline constexpr size_t kMaxFrameBytes = INT32_MAX;

/// What the user says of a clip. Raw frames need it; a header must agree with all of it but the colours.
struct ClipOptions {
    /// Where it was said, which decides how messages spell an option, and their exit status.
    enum class Origin { CommandLine, Config };

    std::optional<Size> size;
    std::optional<PixelFormat> format;
    size_t stride = 0; ///< 0: no padding.
    size_t chroma_offset = 0;
    std::optional<Range> range;
    std::optional<Matrix> matrix;
    Origin origin = Origin::CommandLine;
    bool for_raw_only = false; ///< The layout may be meant for another clip, so a header need not agree.
    bool mjpeg = false;        ///< In place of a `format`.

    bool states_layout() const { return size || format || stride != 0 || chroma_offset != 0; }
    /// As "--chroma-offset" or "source.chroma_offset", given the last word of the latter.
    std::string spell(std::string_view key) const;
    /// As "--stride 832" or "source.stride: 832".
    std::string spell(std::string_view key, std::string_view value) const;
    /// Throws a UsageError or a ConfigError.
    [[noreturn]] void fail(const std::string& message) const;
};

/// What the parsers take, for messages. Case does not matter.
inline constexpr std::string_view kRangeForm = "limited (also tv or mpeg) or full (also pc or jpeg)";
inline constexpr std::string_view kMatrixForm = "bt601 (also 601, smpte170m or bt470bg) or bt709 (also 709)";

/// Whether a format's name stands for MJPEG, which is no PixelFormat.
bool names_mjpeg(std::string_view text);
std::optional<Range> parse_range(std::string_view text);
std::optional<Matrix> parse_matrix(std::string_view text);
std::string_view range_name(Range range);
std::string_view matrix_name(Matrix matrix);

/// The layout that `options`, which hold a size, give frames of `format`. Fails if there can be none.
Layout raw_layout(const ClipOptions& options, PixelFormat format);

/// Fails if `options` contradict the layout that the clip `name` states for itself.
void check_agreement(const ClipOptions& options, const Layout& stated, std::string_view name);

} // namespace ungrain
