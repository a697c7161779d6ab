#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isp/chain_config.h"
#include "isp/frame.h"
#include "isp/opencl/route.h"
#include "media/preview.h"
#include "media/series/series_limits.h"

namespace ungrain {

/// A camera control by libcamera's own name. Only the camera knows its type, so values stay text.
struct CameraControl {
    std::string name;
    std::vector<std::string> values; ///< One, or an array's elements.
    std::string where;               ///< "file:line:column", for messages.

    bool operator==(const CameraControl& other) const { return name == other.name && values == other.values; }
};

/// How a sensor is read out, which decides its field of view.
struct SensorMode {
    Size size;
    std::optional<int> bits; ///< Unset: the camera chooses.

    bool operator==(const SensorMode&) const = default;
};

struct SourceConfig {
    enum class Type { Libcamera, File, Pattern, V4l2 };

    Type type = Type::Libcamera;
    std::optional<Size> size;  ///< Unset: the camera's or the clip's own, or 1280x720 for the pattern.
    std::optional<double> fps; ///< Unset: the camera's own; a file is not paced; 30 for the pattern.

    std::string camera; ///< libcamera: part of its id or model, or its number from 1. Empty: the first.
    std::optional<SensorMode> mode; ///< libcamera. Unset: the camera chooses one by `size`.
    std::vector<CameraControl> controls;
    std::string device; ///< v4l2: its node.

    std::optional<PixelFormat> format; ///< Unset: the camera's best, or what the file's name tells.
    std::optional<Range> range;        ///< These two overrule what the source says.
    std::optional<Matrix> matrix;

    std::string path; ///< file
    bool loop = false;
    size_t stride = 0; ///< Of raw frames. 0: no padding.
    size_t chroma_offset = 0;

    double sigma = 8; ///< pattern: its noise in mid-grey, in code values.

    bool operator==(const SourceConfig&) const = default;
};

struct SinkConfig {
    enum class Type { Drm, File };
    /// What a file sink does when frames come faster or slower than they are written.
    enum class Timing { Queued, RealTime, Newest };

    Type type = Type::Drm;

    std::string card;      ///< drm: a device node. Empty: the first with a connected display.
    std::string connector; ///< As "HDMI-A-1". Empty: the first connected one.
    std::optional<Size> mode;
    std::optional<double> refresh; ///< From a mode written as 1920x1080@60.
    int rotation = 0;              ///< Clockwise: 0, 90, 180 or 270.

    std::string path; ///< file
    SeriesLimits limits;
    Timing timing = Timing::Queued;

    bool operator==(const SinkConfig&) const = default;
};

struct ControlConfig {
    std::string socket; ///< Empty: the usual place for this user.

    bool operator==(const ControlConfig&) const = default;
};

struct Config {
    std::string device = "auto";
    std::optional<Route> route; ///< For the buffers of cameras and displays. Unset: the best that works.
    SourceConfig source;
    ChainConfig chain;
    std::vector<SinkConfig> sinks;
    ControlConfig control;
    Preview preview = Preview::Off; ///< Only ever set live, so no part of the YAML.

    bool operator==(const Config&) const = default;
};

/// Reads the shipped preset of that name, or else a file, fills in the defaults and applies `overrides`,
/// each as "stage.parameter=value" or "source.key=value". Throws a ConfigError that says where, and what
/// is allowed.
Config load_config(const std::string& file_or_preset, std::span<const std::string> overrides = {});

/// As load_config(), for text in memory. Messages call it `name`, and a noise profile is looked
/// for beside a file of that name.
Config parse_config(std::string_view text, std::string_view name,
                    std::span<const std::string> overrides = {});

/// `config` with some overrides. No file is read, unless they name one.
Config change_config(const Config& config, std::span<const std::string> overrides);

/// YAML that states every default, and loads back equal.
std::string to_yaml(const Config& config);
/// The keys `noise` and `chain` alone. A noise profile is spelt out, so the text needs no other file.
std::string to_yaml(const ChainConfig& chain);

/// The JSON schema of a configuration file, for editors.
std::string config_schema();
/// The manual of every key and parameter, in Markdown.
std::string config_reference();

} // namespace ungrain
