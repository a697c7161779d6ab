#include "media/clip/options.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "base/error.h"
#include "isp/pixel_format.h"

namespace ungrain {

namespace {

/// Takes "BT.709" for "bt709".
bool spells_one_of(std::string_view text, std::initializer_list<std::string_view> names)
{
    std::string plain;
    for (const unsigned char c : text)
        if (!(c == '.' || c == '-' || c == ' ') || plain.empty() || std::isdigit(plain.back() & 0xff) != 0)
            plain += static_cast<char>(std::tolower(c));
    return std::ranges::find(names, plain) != names.end();
}

} // namespace

std::string ClipOptions::spell(std::string_view key) const
{
    if (origin == Origin::Config)
        return fmt::format("source.{}", key);
    std::string flag = fmt::format("--{}", key);
    std::ranges::replace(flag, '_', '-');
    return flag;
}

std::string ClipOptions::spell(std::string_view key, std::string_view value) const
{
    return fmt::format("{}{} {}", spell(key), origin == Origin::Config ? ":" : "", value);
}

void ClipOptions::fail(const std::string& message) const
{
    if (origin == Origin::Config)
        throw ConfigError(message);
    throw UsageError(message);
}

bool names_mjpeg(std::string_view text)
{
    return spells_one_of(text, {"mjpeg", "mjpg"});
}

std::optional<Range> parse_range(std::string_view text)
{
    if (spells_one_of(text, {"limited", "tv", "mpeg"}))
        return Range::Limited;
    if (spells_one_of(text, {"full", "pc", "jpeg"}))
        return Range::Full;
    return std::nullopt;
}

std::optional<Matrix> parse_matrix(std::string_view text)
{
    if (spells_one_of(text, {"bt601", "601", "rec601", "smpte170m", "bt470bg"}))
        return Matrix::Bt601;
    if (spells_one_of(text, {"bt709", "709", "rec709"}))
        return Matrix::Bt709;
    return std::nullopt;
}

std::string_view range_name(Range range)
{
    return range == Range::Full ? "full" : "limited";
}

std::string_view matrix_name(Matrix matrix)
{
    return matrix == Matrix::Bt709 ? "bt709" : "bt601";
}

Layout raw_layout(const ClipOptions& options, PixelFormat format)
{
    const Size size = options.size.value();
    const size_t row = Layout::packed(format, size).luma_stride;
    const size_t stride = options.stride != 0 ? options.stride : row;
    if (stride < row || stride > kMaxStride)
        options.fail(fmt::format("{} must be from {}, the bytes in {} pixels of {}, to {}, but is {}",
                                 options.spell("stride"), row, size.width, to_string(format), kMaxStride,
                                 stride));
    if (const size_t offset = options.chroma_offset; offset != 0) {
        if (info_of(format).planes == 1)
            options.fail(fmt::format("{} has no chroma plane; leave out {}", to_string(format),
                                     options.spell("chroma_offset")));
        if (offset < stride * size.height || offset > kMaxChromaOffset)
            options.fail(fmt::format("{} must be from {}, the bytes in {} rows of luma, to {}, but is {}",
                                     options.spell("chroma_offset"), stride * size.height, size.height,
                                     kMaxChromaOffset, offset));
    }
    const Layout layout = Layout::padded(format, size, stride, options.chroma_offset);
    if (layout.bytes() > kMaxFrameBytes)
        options.fail(fmt::format("a frame may take {} bytes, but this one would take {}; check {} and {}",
                                 kMaxFrameBytes, layout.bytes(), options.spell("stride"),
                                 options.spell("chroma_offset")));
    return layout;
}

void check_agreement(const ClipOptions& options, const Layout& stated, std::string_view name)
{
    const auto contradicts = [&](std::string_view key, std::string_view value) {
        options.fail(fmt::format("{} states that it is {}x{} {} without padding, which contradicts '{}'; "
                                 "leave that out, as it neither scales nor converts",
                                 name, stated.size.width, stated.size.height, to_string(stated.format),
                                 options.spell(key, value)));
    };
    if (options.size && *options.size != stated.size)
        contradicts("size", fmt::format("{}x{}", options.size->width, options.size->height));
    if (options.format && *options.format != stated.format)
        contradicts("format", to_string(*options.format));
    if (options.stride != 0 && options.stride != stated.luma_stride)
        contradicts("stride", std::to_string(options.stride));
    if (options.chroma_offset != 0 && options.chroma_offset != stated.chroma_offset)
        contradicts("chroma_offset", std::to_string(options.chroma_offset));
}

} // namespace ungrain
