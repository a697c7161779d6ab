#include "tools/ungrain/options.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "isp/pixel_format.h"

namespace ungrain::tool {

namespace {

/// 0 if it was not given.
size_t bytes_option(std::string_view flag, const std::string& text, size_t max)
{
    const auto value = parse_within<size_t>(text, 1, max);
    if (!value && !text.empty())
        throw UsageError(fmt::format("{} must be a number of bytes from 1 to {}, not '{}'", flag, max, text));
    return value.value_or(0);
}

template <class T>
std::optional<T> name_option(std::string_view flag, const std::string& text,
                             std::optional<T> (*parse)(std::string_view), std::string_view allowed)
{
    const std::optional<T> value = parse(text);
    if (!value && !text.empty())
        throw UsageError(fmt::format("{} must be {}, not '{}'", flag, allowed, text));
    return value;
}

} // namespace

Size size_option(const std::string& text)
{
    const auto size = parse_size(text);
    if (!size)
        throw UsageError(fmt::format("--size must be as 1920x1080, with sides from {} to {}, not '{}'",
                                     kMinSide, kMaxSide, text));
    return *size;
}

ClipOptions clip_options(const InputOptions& options)
{
    return {.size = options.size.empty() ? std::nullopt : std::optional(size_option(options.size)),
            .format =
                name_option("--format", options.format, parse_pixel_format, "one of " + pixel_format_names()),
            .stride = bytes_option("--stride", options.stride, kMaxStride),
            .chroma_offset = bytes_option("--chroma-offset", options.chroma_offset, kMaxChromaOffset),
            .range = name_option("--range", options.range, parse_range, kRangeForm),
            .matrix = name_option("--matrix", options.matrix, parse_matrix, kMatrixForm)};
}

void require_same_size(const ClipReader& a, const ClipReader& b, std::string_view cure)
{
    const Size first = a.format().layout.size;
    const Size second = b.format().layout.size;
    if (first != second)
        throw Error(fmt::format("{} is {}x{} but {} is {}x{}; {}", a.name(), first.width, first.height,
                                b.name(), second.width, second.height, cure));
}

} // namespace ungrain::tool
