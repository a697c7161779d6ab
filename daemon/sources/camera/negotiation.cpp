#include "daemon/sources/camera/negotiation.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "base/error.h"
#include "isp/pixel_format.h"
#include "media/jpeg/decoder.h"
#include "settings/config.h"

namespace ungrain {
namespace {

/// 4:2:0 is read where it lies. The others need a pass, whose cost goes by their bytes.
auto cost_of(PixelFormat format)
{
    return std::tuple(info_of(format).sampling == Sampling::Mono, Layout::packed(format, {2, 2}).bytes(),
                      format);
}

bool within_limits(Size size)
{
    return std::min(size.width, size.height) >= kMinSide && std::max(size.width, size.height) <= kMaxSide;
}

int size_distance(Size size, Size wanted)
{
    return std::abs(size.width - wanted.width) + std::abs(size.height - wanted.height);
}

/// In frames a second. An unknown rate is taken to be enough, and so is 29.97 for 30.
double rate_shortfall(double fps, const CameraConfig& config)
{
    return fps == 0 ? 0 : std::max(0.99 * config.fps.value_or(kSmoothFps) - fps, 0.0);
}

[[noreturn]] void refuse_formats(std::string_view camera, std::span<const FormatOffer> offers,
                                 bool size_is_to_blame)
{
    std::vector<std::string_view> names;
    for (const FormatOffer& offer : offers)
        names.push_back(offer.name);
    const std::string list = names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
    if (std::ranges::none_of(offers, &FormatOffer::is_readable))
        throw ConfigError(fmt::format(
            "{} has no format that can be read: it offers {}, and ungrain takes {}, mjpeg. Choose another "
            "camera, or "
            "decode a compressed stream into a file source. For Bayer, libcamera's software ISP must be able "
            "to open /dev/dma_heap or /dev/udmabuf",
            camera, list, pixel_format_names()));
    if (size_is_to_blame)
        throw ConfigError(fmt::format("{} offers {}, but delivers none that can be read at this size; set "
                                      "source.size to one that 'ungrain probe' lists",
                                      camera, list));
    // Trying a format is a request over USB, which fails while a camera is waking or being pulled out.
    throw Error(fmt::format("{} offers {}, but refuses them; check its cable and its power", camera, list));
}

} // namespace

size_t choose_camera(std::span<const CameraName> cameras, const std::string& selector,
                     const std::function<bool(size_t)>& shows_color,
                     const std::function<bool(size_t)>& second_best)
{
    if (cameras.empty())
        throw Error(
            "libcamera finds none; check the cable, the driver, and that this user is in the video group");

    // A short number is a position. Anything else, such as 5647, may be part of a name.
    const bool by_number = !selector.empty() && selector.size() <= 2 &&
                           selector.find_first_not_of("0123456789") == std::string::npos;
    std::vector<size_t> matches;
    std::vector<std::string> labels;
    for (size_t i = 0; i < cameras.size(); ++i) {
        const auto& [id, model] = cameras[i];
        const bool named =
            id.find(selector) != std::string::npos || model.find(selector) != std::string::npos;
        if (by_number ? selector == std::to_string(i + 1) : named)
            matches.push_back(i);
        labels.push_back(fmt::format("{}: {} ({})", i + 1, model, id));
    }
    if (matches.empty())
        throw Error(fmt::format("none matches '{}' among {}; set source.camera to one of them", selector,
                                fmt::join(labels, ", ")));
    if (matches.size() == 1)
        return matches[0];
    auto best = std::ranges::find_if(matches, shows_color);
    if (best == matches.end() && second_best)
        best = std::ranges::find_if(matches, second_best);
    return best != matches.end() ? *best : matches[0];
}

size_t choose_format(std::string_view camera, std::span<const FormatOffer> offers, const CameraConfig& config,
                     const TryOffer& try_offer, const OfferRate& rate_of)
{
    const auto is_named = [&](size_t i) {
        return offers[i].mjpeg ? config.mjpeg : offers[i].format == config.format;
    };
    std::vector<size_t> order;
    for (size_t i = 0; i < offers.size(); ++i)
        if (offers[i].is_readable())
            order.push_back(i);
    std::ranges::stable_sort(order, {}, [&](size_t i) {
        return std::tuple(!is_named(i), offers[i].mjpeg,
                          cost_of(offers[i].format.value_or(PixelFormat::I420)));
    });
    const bool rate_counts = rate_of && std::ranges::any_of(offers, &FormatOffer::mjpeg);

    std::optional<size_t> best;
    std::optional<Size> wanted = config.size;
    std::pair<int, double> least;
    bool size_is_to_blame = config.size.has_value();
    for (const size_t i : order) {
        if (best && offers[i].format == PixelFormat::Grey)
            continue;
        const std::optional<Size> size = try_offer(i);
        size_is_to_blame = size_is_to_blame || size.has_value();
        if (!size || !within_limits(*size))
            continue;
        wanted = wanted.value_or(*size); // Later formats must not win on frame rate with a smaller picture.
        const std::pair off(size_distance(*size, *wanted),
                            rate_counts ? rate_shortfall(rate_of(i, *size), config) : 0);
        if (off == std::pair(0, 0.0) || is_named(i))
            return i;
        if (!best || off < least) {
            best = i;
            least = off;
        }
    }
    if (!best)
        refuse_formats(camera, offers, size_is_to_blame);
    return *best;
}

SensorMode choose_sensor_mode(std::string_view camera, std::span<const SensorMode> modes,
                              const SensorMode& wanted)
{
    if (modes.empty())
        throw ConfigError(fmt::format("{} has no sensor modes to choose from; remove source.mode. It needs "
                                      "libcamera 0.2 or later, and a pipeline such as the Raspberry Pi's",
                                      camera));
    std::vector<SensorMode> matches;
    std::vector<std::string> names;
    for (const SensorMode& mode : modes) {
        if (mode.size == wanted.size && (!wanted.bits || mode.bits == wanted.bits))
            matches.push_back(mode);
        names.push_back(mode_name(mode));
    }
    if (matches.empty())
        throw ConfigError(fmt::format("{} has no mode {}; set source.mode to one of {}", camera,
                                      mode_name(wanted), fmt::join(names, ", ")));
    // Fewer bits lose the shadows, and modes with more are usually for HDR.
    constexpr int kBestBits = 12;
    return std::ranges::min(
        matches, {}, [](const SensorMode& mode) { return std::abs(mode.bits.value_or(0) - kBestBits); });
}

std::string mode_name(const SensorMode& mode)
{
    return fmt::format("{}x{}{}", mode.size.width, mode.size.height,
                       mode.bits ? fmt::format(":{}", *mode.bits) : "");
}

ColorSpace choose_color(PixelFormat format, ColorSpace reported, const CameraConfig& config)
{
    // RGB becomes what every reader assumes of a file that does not say: Y4M cannot state a matrix.
    const ColorSpace own = info_of(format).sampling == Sampling::Rgb ? ColorSpace{} : reported;
    return {config.matrix.value_or(own.matrix), config.range.value_or(own.range)};
}

Format delivered_format(const FormatOffer& offer, Size size, ColorSpace reported, const CameraConfig& config)
{
    const PixelFormat input = offer.format.value_or(PixelFormat::I420);
    return {.size = size,
            .color = choose_color(input, offer.mjpeg ? kJpegColor : reported, config),
            .input = input,
            .mjpeg = offer.mjpeg};
}

} // namespace ungrain
