#include "media/clip/y4m.h"

#include <algorithm>
#include <climits>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "media/clip/options.h"

namespace ungrain {

namespace {

/// In the order of Siting.
constexpr std::string_view kSitingTags[] = {"420jpeg", "420mpeg2", "420paldv"};
constexpr std::string_view kRange = "XCOLORRANGE=";
/// Y4M has no tag for the matrix. Other readers skip this one.
constexpr std::string_view kMatrix = "XMATRIX=";
constexpr std::string_view kSubsampling = "XYSCSS=";

struct Subsampling {
    std::string_view tag;
    PixelFormat format;
    Siting siting; ///< Once it is 4:2:0.
};

constexpr Subsampling kSubsamplings[] = {
    {"", PixelFormat::I420, Siting::Center},       {"420", PixelFormat::I420, Siting::Center},
    {"420p8", PixelFormat::I420, Siting::Center},  {"420jpeg", PixelFormat::I420, Siting::Center},
    {"420mpeg2", PixelFormat::I420, Siting::Left}, {"420paldv", PixelFormat::I420, Siting::TopLeft},
    {"422", PixelFormat::I422, Siting::Left},      {"422p8", PixelFormat::I422, Siting::Left},
    {"mono", PixelFormat::Grey, Siting::Center},   {"mono8", PixelFormat::Grey, Siting::Center},
};

int parse_side(std::string_view tag, std::string_view name)
{
    const auto side = parse_within(tag.substr(1), kMinSide, kMaxSide);
    if (!side)
        throw Error(fmt::format("{}: the Y4M header says {}, but a side must be from {} to {}", name, tag,
                                kMinSide, kMaxSide));
    return *side;
}

/// Empty for 0:0, which means unknown.
std::optional<Ratio> parse_ratio(std::string_view tag, std::string_view name)
{
    const size_t colon = tag.find(':');
    const auto numerator = parse_within(tag.substr(1, colon - 1), 0, INT_MAX);
    const auto denominator =
        colon == std::string_view::npos ? 1 : parse_within(tag.substr(colon + 1), 0, INT_MAX);
    if (!numerator || !denominator)
        throw Error(fmt::format("{}: the Y4M header says {}, where a ratio such as {}30:1 belongs", name, tag,
                                tag[0]));
    if (*numerator == 0 || *denominator == 0)
        return std::nullopt;
    return Ratio{*numerator, *denominator};
}

const Subsampling& parse_sampling(const std::string& sampling, std::string_view name)
{
    const auto* found = std::ranges::find(kSubsamplings, sampling, &Subsampling::tag);
    if (found == std::end(kSubsamplings))
        throw Error(
            fmt::format("{}: the clip is C{}, and only 8-bit 4:2:0, 4:2:2 and mono are read. Convert it:\n"
                        "  ffmpeg -i INPUT -pix_fmt yuv420p converted.y4m",
                        name, sampling));
    return *found;
}

template <class T>
T known(std::optional<T> value, std::string_view tag, std::string_view allowed, std::string_view name)
{
    if (!value)
        throw Error(fmt::format("{}: the Y4M header says {}, but only {} is known", name, tag, allowed));
    return *value;
}

} // namespace

std::string y4m_header(const ClipFormat& format)
{
    const Ratio rate = format.rate.value_or(Ratio{0, 0});
    std::string line = fmt::format("{} W{} H{} F{}:{} Ip C{} {}{}", kY4mMagic, format.layout.size.width,
                                   format.layout.size.height, rate.numerator, rate.denominator,
                                   kSitingTags[static_cast<int>(format.siting)], kRange,
                                   format.color.range == Range::Full ? "FULL" : "LIMITED");
    if (format.color.matrix == Matrix::Bt709)
        line += fmt::format(" {}BT709", kMatrix);
    // All of the above fits, whatever the numbers.
    if (const auto& aspect = format.pixel_aspect) {
        const std::string tag = fmt::format(" A{}:{}", aspect->numerator, aspect->denominator);
        if (line.size() + tag.size() < kY4mMaxWrittenHeader)
            line += tag;
    }
    return line + '\n';
}

ClipFormat parse_y4m_header(std::string_view line, std::string_view name)
{
    ClipFormat format;
    Size size;
    std::string_view sampling;
    for (size_t end = kY4mMagic.size(); end < line.size();) {
        const size_t start = end + 1;
        end = line.find_first_of(" \r\n", start);
        const std::string_view tag = line.substr(start, end - start);
        if (tag.starts_with('W'))
            size.width = parse_side(tag, name);
        else if (tag.starts_with('H'))
            size.height = parse_side(tag, name);
        else if (tag.starts_with('F'))
            format.rate = parse_ratio(tag, name);
        else if (tag.starts_with('A'))
            format.pixel_aspect = parse_ratio(tag, name);
        else if (tag.starts_with('C'))
            sampling = tag.substr(1);
        else if (tag.starts_with(kSubsampling) && sampling.empty())
            sampling = tag.substr(kSubsampling.size());
        else if (tag.starts_with(kRange))
            format.color.range = known(parse_range(tag.substr(kRange.size())), tag, "LIMITED or FULL", name);
        else if (tag.starts_with(kMatrix))
            format.color.matrix =
                known(parse_matrix(tag.substr(kMatrix.size())), tag, "BT601 or BT709", name);
    }
    if (size.area() == 0)
        throw Error(fmt::format("{}: the Y4M header lacks its width (W) or height (H)", name));
    const Subsampling subsampling = parse_sampling(lower_case(sampling), name);
    format.siting = subsampling.siting;
    format.layout = Layout::packed(subsampling.format, size);
    return format;
}

bool is_interlaced_y4m(std::string_view line)
{
    return std::ranges::any_of(std::array{" It", " Ib", " Im"},
                               [&](const char* tag) { return line.find(tag) != std::string_view::npos; });
}

} // namespace ungrain
