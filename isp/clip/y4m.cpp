#include "isp/clip/y4m.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/core.h>

#include "isp/error.h"

namespace ungrain {

namespace {

/// In the order of Siting.
constexpr std::string_view kSitingTags[] = {"420jpeg", "420mpeg2", "420paldv"};
constexpr std::string_view kFullRange = "XCOLORRANGE=FULL";
/// Y4M has no tag for the matrix. Other readers skip this one.
constexpr std::string_view kBt709 = "XMATRIX=BT709";
constexpr std::string_view kSubsampling = "XYSCSS=";

std::optional<int> parse_count(std::string_view text)
{
    int value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < 0)
        return std::nullopt;
    return value;
}

int parse_side(std::string_view tag, std::string_view name)
{
    const auto side = parse_count(tag.substr(1));
    if (!side || *side < kMinSide || *side > kMaxSide)
        throw Error(fmt::format("{}: the Y4M header says {}, but a side must be from {} to {}", name, tag,
                                kMinSide, kMaxSide));
    return *side;
}

/// Empty for 0:0, which means unknown.
std::optional<Ratio> parse_ratio(std::string_view tag, std::string_view name)
{
    const size_t colon = tag.find(':');
    const auto numerator = parse_count(tag.substr(1, colon - 1));
    const auto denominator = colon == std::string_view::npos ? 1 : parse_count(tag.substr(colon + 1));
    if (!numerator || !denominator)
        throw Error(fmt::format("{}: the Y4M header says {}, where a ratio such as {}30:1 belongs", name, tag,
                                tag[0]));
    if (*numerator == 0 || *denominator == 0)
        return std::nullopt;
    return Ratio{*numerator, *denominator};
}

Siting parse_sampling(std::string sampling, std::string_view name)
{
    for (char& c : sampling)
        c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (sampling.empty() || sampling == "420")
        return Siting::Center;
    const auto* found = std::ranges::find(kSitingTags, sampling);
    if (found == std::end(kSitingTags))
        throw Error(fmt::format("{}: the clip is C{}, and only 8-bit 4:2:0 is read. Convert it:\n"
                                "  ffmpeg -i INPUT -pix_fmt yuv420p converted.y4m",
                                name, sampling));
    return static_cast<Siting>(found - kSitingTags);
}

} // namespace

std::string y4m_header(const ClipFormat& format)
{
    const Ratio rate = format.rate.value_or(Ratio{0, 0});
    std::string line = fmt::format("{} W{} H{} F{}:{} Ip C{} {}", kY4mMagic, format.layout.size.width,
                                   format.layout.size.height, rate.numerator, rate.denominator,
                                   kSitingTags[static_cast<int>(format.siting)],
                                   format.color.range == Range::Full ? kFullRange : "XCOLORRANGE=LIMITED");
    if (format.color.matrix == Matrix::Bt709)
        line += fmt::format(" {}", kBt709);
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
        else if (tag == kFullRange)
            format.color.range = Range::Full;
        else if (tag == kBt709)
            format.color.matrix = Matrix::Bt709;
    }
    if (size.area() == 0)
        throw Error(fmt::format("{}: the Y4M header lacks its width (W) or height (H)", name));
    format.siting = parse_sampling(std::string(sampling), name);
    format.layout = Layout::packed(PixelFormat::I420, size);
    return format;
}

} // namespace ungrain
