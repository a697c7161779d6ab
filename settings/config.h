#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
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

/// What both kinds of camera take.
struct CameraConfig {
    std::optional<Size> size; ///< Unset: the camera's own, as for the rate and the format.
    std::optional<double> fps;
    std::vector<CameraControl> controls;
    std::optional<PixelFormat> format;
    std::optional<Range> range; ///< These two override what the camera reports.
    std::optional<Matrix> matrix;
    bool mjpeg = false; ///< In place of a `format`.

    bool operator==(const CameraConfig&) const = default;
};

struct LibcameraConfig : CameraConfig {
    std::string camera;             ///< Part of its id or model, or its number from 1. Empty: the first.
    std::optional<SensorMode> mode; ///< Unset: the camera chooses one by `size`.

    bool operator==(const LibcameraConfig&) const = default;
};

struct V4l2Config : CameraConfig {
    std::string device;

    bool operator==(const V4l2Config&) const = default;
};

struct FileSourceConfig {
    std::optional<Size> size;
    std::optional<double> fps;         ///< Unset: not paced.
    std::optional<PixelFormat> format; ///< Unset: what the file's name tells.
    std::optional<Range> range;        ///< These two override what the file says.
    std::optional<Matrix> matrix;
    std::string path;
    bool loop = false;
    size_t stride = 0; ///< Of raw frames. 0: no padding.
    size_t chroma_offset = 0;
    bool mjpeg = false; ///< In place of a `format`.

    bool operator==(const FileSourceConfig&) const = default;
};

struct PatternConfig {
    std::optional<Size> size;  ///< Unset: 1280x720.
    std::optional<double> fps; ///< Unset: 30.
    double sigma = 8;          ///< Its noise in mid-grey, in code values.

    bool operator==(const PatternConfig&) const = default;
};

struct DrmSinkConfig {
    std::string card;      ///< A device node. Empty: the first with a connected display.
    std::string connector; ///< As "HDMI-A-1". Empty: the first connected one.
    std::optional<Size> mode;
    std::optional<double> refresh; ///< From a mode written as 1920x1080@60.
    int rotation = 0;              ///< Clockwise: 0, 90, 180 or 270.

    bool operator==(const DrmSinkConfig&) const = default;
};

/// What every sink but a display may ask for. Unset: as the chain gives it.
struct SinkShape {
    std::optional<Size> size;
    std::optional<double> fps; ///< At most.

    bool operator==(const SinkShape&) const = default;
};

struct FileSinkConfig {
    /// What the sink does when frames come faster or slower than they are written.
    enum class Timing { Queued, RealTime, Newest };

    std::string path;
    SeriesLimits limits;
    Timing timing = Timing::Queued;
    SinkShape shape;

    bool operator==(const FileSinkConfig&) const = default;
};

enum class Codec { H264, H265 };

struct EncoderConfig {
    enum class Family { Auto, V4l2, Rockchip, Va, X264, X265, OpenH264 };

    Codec codec = Codec::H264;
    Family family = Family::Auto;
    std::optional<uint64_t> bitrate; ///< Bits a second. Unset: `quality` decides.
    std::optional<int> quality;      ///< x264's CRF. Unset: kUsualQuality.
    double keyframe_interval = 2;    ///< Seconds.

    static constexpr int kUsualQuality = 23;

    bool operator==(const EncoderConfig&) const = default;
};

struct VideoSinkConfig {
    std::string path; ///< It ends in .mp4 or .mkv.
    SeriesLimits limits;
    EncoderConfig encoder;
    SinkShape shape;

    bool operator==(const VideoSinkConfig&) const = default;
};

struct RtspSinkConfig {
    std::string address = "127.0.0.1"; ///< Numeric, as inet_ntop() writes it.
    int port = 8554;
    std::string path = "/camera";
    std::string user;
    std::string password_file; ///< Only the sink reads it, so that no configuration holds a password.
    bool open_to_all = false;  ///< `auth: none`
    EncoderConfig encoder;
    SinkShape shape;

    /// As "127.0.0.1:8554" or "[::]:8554".
    std::string listen() const;
    bool operator==(const RtspSinkConfig&) const = default;
};

struct GstreamerSinkConfig {
    std::string pipeline;
    SinkShape shape;

    bool operator==(const GstreamerSinkConfig&) const = default;
};

/// Each kind has a table in source_keys.cpp, sink_keys.cpp or stream_keys.cpp. The first is the default.
using SourceConfig = std::variant<LibcameraConfig, FileSourceConfig, PatternConfig, V4l2Config>;
using SinkConfig =
    std::variant<DrmSinkConfig, FileSinkConfig, VideoSinkConfig, RtspSinkConfig, GstreamerSinkConfig>;

/// None unless the source is a camera.
std::vector<CameraControl> controls_of(const SourceConfig& source);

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
    Preview preview = Preview::Off; ///< Only set at run time, so it is not part of the YAML.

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

/// Throws a ConfigError that names the keys, if the two differ in any that a running daemon cannot change.
void refuse_restart(const Config& now, const Config& next);

/// YAML that states every default, and loads back equal.
std::string to_yaml(const Config& config);
/// The keys `noise` and `chain` alone. A noise profile is spelt out, so the text needs no other file.
std::string to_yaml(const ChainConfig& chain);

/// The JSON schema of a configuration file, for editors.
std::string config_schema();
/// The manual of every key and parameter, in Markdown.
std::string config_reference();

} // namespace ungrain
