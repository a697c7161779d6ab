#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/sinks/drm/fit.h"
#include "isp/frame.h"

namespace ungrain {

struct SensorMode;
struct CameraConfig;

/// What a camera is set to without source.fps.
constexpr double kDefaultFps = 30;

/// The part of a sensor that the picture shows.
struct SensorCrop {
    Rect area;
    Size sensor;

    bool operator==(const SensorCrop&) const = default;
};

/// One of a camera's pixel formats.
struct FormatOffer {
    std::string name;                  ///< The camera's own.
    std::optional<PixelFormat> format; ///< Empty if the chain cannot read it.
};

/// The same, as a listing shows it.
struct FormatSizes {
    std::string format;
    std::vector<std::string> sizes; ///< Each as "640x480", or a range as "32x32-4672x3504".
};

struct CameraName {
    std::string id;
    std::string model;
};

/// The index of the camera that source.camera means. Of several, it is the first that `shows_color`, since a
/// laptop's infrared camera may come before its webcam. Throws an Error that lists the cameras.
size_t choose_camera(std::span<const CameraName> cameras, const std::string& selector,
                     const std::function<bool(size_t)>& shows_color);

/// The size that the camera would deliver in the offer of this index. Empty if it refuses that format.
using TryOffer = std::function<std::optional<Size>(size_t)>;

/// The index of source.format if the camera delivers it, or else of the cheapest format among those that come
/// nearest to source.size. Grey is the last resort. Throws an Error that lists the offers, which is a
/// ConfigError unless the camera may only have had a bad moment.
size_t choose_format(std::string_view camera, std::span<const FormatOffer> offers, const CameraConfig& config,
                     const TryOffer& try_offer);

/// The one of a sensor's modes that source.mode means. Throws a ConfigError that lists them.
SensorMode choose_sensor_mode(std::string_view camera, std::span<const SensorMode> modes,
                              const SensorMode& wanted);
/// As source.mode takes it: "1640x1232:10".
std::string mode_name(const SensorMode& mode);

/// The colour space of the frames that stages see, given what the camera says of its own.
ColorSpace choose_color(PixelFormat format, ColorSpace reported, const CameraConfig& config);

} // namespace ungrain
