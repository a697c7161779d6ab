#include "daemon/sources/v4l2/webcam.h"

#include <tuple>

#include <linux/videodev2.h>

#include "daemon/sources/v4l2/format.h"

namespace ungrain::v4l2 {
namespace {

struct WebcamMode {
    FormatOffer offer;
    Size size;
    double fps;
};

bool is_webcam(const Identity& identity, std::string_view model)
{
    // libcamera's model is the card's name, less any bytes that are not ASCII.
    std::string card = identity.card;
    std::erase_if(card, [](unsigned char c) { return c > 127; });
    return identity.driver == "uvcvideo" && card == model;
}

/// Those that can be read. USB cameras have only discrete sizes.
std::vector<WebcamMode> list_modes(Node& node)
{
    std::vector<WebcamMode> modes;
    for (const uint32_t fourcc : list_fourccs(node)) {
        const FormatOffer offer = offer_of(fourcc);
        for (v4l2_frmsizeenum entry{.pixel_format = fourcc};
             offer.is_readable() && node.call(VIDIOC_ENUM_FRAMESIZES, &entry) == 0; ++entry.index) {
            const Size size{static_cast<int>(entry.discrete.width), static_cast<int>(entry.discrete.height)};
            modes.push_back({offer, size, fastest_rate(node, fourcc, size)});
        }
    }
    return modes;
}

auto merit_of(const WebcamMode& mode)
{
    constexpr int64_t kLargest = 1920 * 1080;
    const int64_t pixels = int64_t{mode.size.width} * mode.size.height;
    const bool fits = pixels <= kLargest;
    return std::tuple(fits, std::min(mode.fps, kSmoothFps), fits ? pixels : -pixels);
}

} // namespace

std::optional<Size> smooth_webcam_size(const Survey& survey, std::string_view model, const FormatOffer& named)
{
    for (const auto& node : survey.nodes) {
        if (!is_webcam(node->identity(), model))
            continue;
        std::vector<WebcamMode> modes = list_modes(*node);
        std::erase_if(modes, [&](const WebcamMode& mode) {
            return mode.offer.format == PixelFormat::Grey && !mode.offer.is_like(named);
        });
        const auto rank = [&](const WebcamMode& mode) {
            return std::tuple(mode.offer.is_like(named), !mode.offer.mjpeg, merit_of(mode));
        };
        if (!modes.empty())
            return std::ranges::max(modes, {}, rank).size;
    }
    return std::nullopt;
}

double fastest_webcam_rate(const Survey& survey, std::string_view model, const FormatOffer& offer, Size size)
{
    for (const auto& node : survey.nodes)
        if (is_webcam(node->identity(), model))
            for (const WebcamMode& mode : list_modes(*node))
                if (mode.offer.is_like(offer) && mode.size == size)
                    return mode.fps;
    return 0;
}

std::optional<Ratio> webcam_rate(const Survey& survey, std::string_view model, const FormatOffer& offer,
                                 Size size)
{
    std::optional<Ratio> found;
    for (const auto& node : survey.nodes) {
        const auto rate = is_webcam(node->identity(), model) ? rate_at(*node, offer, size) : std::nullopt;
        if (rate && found && rate != found)
            return std::nullopt; // Two of one model, and either may be ours.
        if (rate)
            found = rate;
    }
    return found;
}

} // namespace ungrain::v4l2
