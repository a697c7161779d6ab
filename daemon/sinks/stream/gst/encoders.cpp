#include "daemon/sinks/stream/gst/encoders.h"

#include <algorithm>
#include <cmath>

namespace ungrain::gst {
namespace {

using Family = EncoderConfig::Family;

struct Encoder {
    const char* name;
    Codec codec;
    Family family;
};

/// In the order of preference. GStreamer lists a V4L2 or VA encoder only if it has found the device.
constexpr Encoder kEncoders[] = {
    {"v4l2h264enc", Codec::H264, Family::V4l2},    {"v4l2h265enc", Codec::H265, Family::V4l2},
    {"mpph264enc", Codec::H264, Family::Rockchip}, {"mpph265enc", Codec::H265, Family::Rockchip},
    {"vah264enc", Codec::H264, Family::Va},        {"vah265enc", Codec::H265, Family::Va},
    {"vah264lpenc", Codec::H264, Family::Va},      {"vah265lpenc", Codec::H265, Family::Va},
    {"x264enc", Codec::H264, Family::X264},        {"x265enc", Codec::H265, Family::X265},
    {"openh264enc", Codec::H264, Family::OpenH264}};

bool is_software(Family family)
{
    return family >= Family::X264;
}

/// For an encoder that cannot keep a quality by itself. The constant is a guess: 4 Mbit/s at 1080p30.
uint64_t estimate_bitrate(double pixel_rate, int quality)
{
    constexpr double kUsualBitsForPixel = 0.064;
    const double bitrate =
        kUsualBitsForPixel * pixel_rate * std::exp2((EncoderConfig::kUsualQuality - quality) / 6.0);
    return std::llround(std::clamp(bitrate, 5e4, 2.5e7));
}

} // namespace

std::vector<std::string> installed_encoders(const EncoderConfig& config)
{
    std::vector<std::string> names;
    const Encoder* wanted = nullptr;
    for (const Encoder& encoder : kEncoders) {
        if (encoder.codec != config.codec ||
            (config.family != Family::Auto && config.family != encoder.family))
            continue;
        if (!wanted && (config.family != Family::Auto || is_software(encoder.family)))
            wanted = &encoder;
        if (!is_installed(encoder.name))
            continue;
        names.emplace_back(encoder.name);
        if (is_software(encoder.family))
            break;
    }
    if (names.empty() && wanted)
        throw MissingPackage(fmt::format(
            "GStreamer has no encoder {}; install the package {}{}", wanted->name, package_of(wanted->name),
            is_software(wanted->family) ? ""
                                        : ", check that this board has that hardware and that the daemon's "
                                          "user may use it, or set 'encoder: auto'"));
    return names;
}

void add_encoder(Row& row, const ClipFormat& format, const EncoderConfig& config, const std::string& name)
{
    constexpr double k720p30 = 28e6, k1080p30 = 63e6; // Pixels a second.
    const Family family = std::ranges::find(kEncoders, name, [](const Encoder& each) {
                              return std::string_view(each.name);
                          })->family;
    const double pixel_rate = static_cast<double>(format.layout.size.area()) * format.rate->value();
    const int quality = config.quality.value_or(EncoderConfig::kUsualQuality);
    const uint64_t bitrate = config.bitrate.value_or(estimate_bitrate(pixel_rate, quality));
    // The sink asks for key frames by time, which dropped frames do not stretch. This only stands behind
    // that.
    const long group =
        std::clamp(std::lround(2 * config.keyframe_interval * format.rate->value()), 2L, 1000L);
    std::string caps = "video/x-" + name_of(config.codec);

    // OpenH264 does not state its colours, so it gets those that players then assume.
    if (family == Family::OpenH264) {
        // GStreamer converts the range only along with the matrix.
        if (format.color == ColorSpace{Matrix::Bt601, Range::Full}) {
            row.add_filter("video/x-raw,colorimetry=bt709");
            row.add("videoconvert");
        }
        row.add_filter("video/x-raw,colorimetry=bt601");
    }
    GstElement* encoder = row.add(name, name.c_str());
    switch (family) {
    case Family::V4l2:
        set(encoder, "extra-controls",
            fmt::format("controls,video_bitrate={0},video_gop_size={1},h264_i_frame_period={1},repeat_"
                        "sequence_header=1",
                        bitrate, group));
        // Left to itself it settles on level 1, which the Raspberry Pi's driver then refuses.
        if (config.codec == Codec::H264)
            caps += pixel_rate <= k1080p30 ? ",level=(string)4" : ",level=(string)4.2";
        break;
    case Family::Rockchip:
        set(encoder, "bps", bitrate);
        set(encoder, "gop", group);
        break;
    case Family::OpenH264:
        set(encoder, "rate-control", "bitrate");
        set(encoder, "bitrate", bitrate);
        set(encoder, "gop-size", group);
        break;
    case Family::Va:
        set(encoder, "bitrate", bitrate / 1000);
        set(encoder, "key-int-max", group);
        set(encoder, "b-frames", 0);
        break;
    default:
        set(encoder, "tune", "zerolatency");
        set(encoder, "speed-preset",
            family == Family::X265  ? "ultrafast"
            : pixel_rate <= k720p30 ? "veryfast"
                                    : "superfast");
        set(encoder, "key-int-max", group);
        set(encoder, "log-level", "error");
        if (config.bitrate) {
            set(encoder, "bitrate", bitrate / 1000);
        } else if (family == Family::X264) {
            set(encoder, "pass", "qual");
            set(encoder, "quantizer", quality);
            set(encoder, "vbv-buf-capacity", 0); // Or its default bit rate would be a ceiling.
        }
        // Without closed groups, a client could not start at a key frame.
        if (family == Family::X265)
            set(encoder, "option-string",
                config.bitrate ? "open-gop=0" : fmt::format("open-gop=0:crf={}", quality));
    }
    row.add_filter(caps);
    row.add(name_of(config.codec) + "parse");
}

} // namespace ungrain::gst
