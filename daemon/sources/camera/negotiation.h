#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/pipeline/format.h"
#include "daemon/sinks/drm/fit.h"
#include "isp/frame.h"

namespace ungrain {

struct SensorMode;
struct CameraConfig;

/// What a camera is set to without source.fps.
constexpr double kDefaultFps = 30;
/// Without source.fps, a mode that reaches this rate is fast enough.
constexpr double kSmoothFps = 25;

/// The part of a sensor that the picture shows.
struct SensorCrop {
    Rect area;
    Size sensor;

    bool operator==(const SensorCrop&) const = default;
};

/// One of a camera's pixel formats.
struct FormatOffer {
    std::string name;                  ///< The camera's own.
    std::optional<PixelFormat> format; ///< Empty if the chain cannot read it as it is.
    bool mjpeg = false;

    bool is_readable() const { return format || mjpeg; }
    /// V4L2 and libcamera have different names for the same.
    bool is_like(const FormatOffer& other) const { return format == other.format && mjpeg == other.mjpeg; }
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
/// laptop's infrared camera may come before its webcam, or else the first that is `second_best`. Throws an
/// Error that lists the cameras.
size_t choose_camera(std::span<const CameraName> cameras, const std::string& selector,
                     const std::function<bool(size_t)>& shows_color,
                     const std::function<bool(size_t)>& second_best = {});

/// The size that the camera would deliver in the offer of this index. Empty if it refuses that format.
using TryOffer = std::function<std::optional<Size>(size_t)>;
/// The highest rate of the offer of this index at a size. Zero if it is not known.
using OfferRate = std::function<double(size_t, Size)>;

/// The index of source.format if the camera delivers it, or else of the cheapest format among those that come
/// nearest to source.size and, if the camera has MJPEG, then to source.fps. Grey is taken only for lack of
/// colour, and MJPEG only if it comes nearer than all others. Throws an Error that lists the offers, which is
/// a ConfigError unless the camera may only have had a bad moment.
size_t choose_format(std::string_view camera, std::span<const FormatOffer> offers, const CameraConfig& config,
                     const TryOffer& try_offer, const OfferRate& rate_of = {});

/// The one of a sensor's modes that source.mode means. Throws a ConfigError that lists them.
SensorMode choose_sensor_mode(std::string_view camera, std::span<const SensorMode> modes,
                              const SensorMode& wanted);
/// As source.mode takes it: "1640x1232:10".
std::string mode_name(const SensorMode& mode);

/// The colour space of the frames that stages see, given what the camera says of its own.
ColorSpace choose_color(PixelFormat format, ColorSpace reported, const CameraConfig& config);
/// The same, and the rest of what the pipeline gets from a camera that delivers `offer`, but for the rate.
Format delivered_format(const FormatOffer& offer, Size size, ColorSpace reported, const CameraConfig& config);

} // namespace ungrain
