// The keys of the sinks that GStreamer serves.

#include <arpa/inet.h>

#include "media/clip/names.h"
#include "settings/sink_keys.h"

namespace ungrain {

std::string RtspSinkConfig::listen() const
{
    return address.find(':') == std::string::npos ? fmt::format("{}:{}", address, port)
                                                  : fmt::format("[{}]:{}", address, port);
}

namespace config {
namespace {

using Family = EncoderConfig::Family;

// In the order of their enums.
const Names kCodecNames = {"h264", "h265"};
const Names kFamilyNames = {"auto", "v4l2", "rockchip", "va", "x264", "x265", "openh264"};

/// Also takes the names of GStreamer's elements, which the status shows.
void read_family(const Node& node, EncoderConfig& encoder)
{
    constexpr std::pair<std::string_view, Family> kElements[] = {
        {"v4l2h26", Family::V4l2}, {"mpph26", Family::Rockchip}, {"vah26", Family::Va},
        {"x264enc", Family::X264}, {"x265enc", Family::X265},    {"openh264enc", Family::OpenH264}};
    for (const auto& [start, family] : kElements)
        if (node.text.starts_with(start) && node.text.ends_with("enc")) {
            encoder.family = family;
            return;
        }
    encoder.family = static_cast<Family>(read_choice(node, kFamilyNames));
}

void read_encoder(const Node& node, EncoderConfig& encoder)
{
    read_family(node, encoder);
    const Codec only = encoder.family == Family::X265 ? Codec::H265 : Codec::H264;
    if (encoder.family >= Family::X264 && encoder.codec != only)
        fail(node.where, fmt::format("{0} makes only {1}; set 'codec: {1}', or choose another encoder",
                                     node.text, kCodecNames[static_cast<size_t>(only)]));
}

void read_quality(const Node& node, EncoderConfig& encoder)
{
    if (encoder.bitrate)
        fail(node.key_where, "'quality' and 'bitrate' both decide the size of the video; remove one of them");
    encoder.quality = read_integer(node, 1, 50);
}

void read_keyframe_interval(const Node& node, EncoderConfig& encoder)
{
    constexpr double kLongest = 600;
    encoder.keyframe_interval = parse_seconds(node.text).value_or(0);
    if (encoder.keyframe_interval == 0 || encoder.keyframe_interval > kLongest)
        fail_value(node, "a time of up to 10 min, such as 2s or 500 ms");
}

std::vector<Key<EncoderConfig>> encoder_keys()
{
    using T = EncoderConfig;
    return {
        {"codec",
         "h264",
         "`h264`, or `h265`, which is smaller but too slow for a board without a hardware encoder.",
         R"({"enum": ["h264", "h265"]})",
         {[](const Node& node, T& encoder) {
              encoder.codec = static_cast<Codec>(read_choice(node, kCodecNames));
          },
          [](const T& encoder) { return std::string(kCodecNames[static_cast<size_t>(encoder.codec)]); }}},
        {"encoder",
         "auto",
         "`auto` takes the first of `v4l2`, `rockchip` and `va` that works, and otherwise `x264`, `x265` or "
         "`openh264`.",
         kTextSchema,
         {read_encoder,
          [](const T& encoder) { return std::string(kFamilyNames[static_cast<size_t>(encoder.family)]); }}},
        {"bitrate", "by `quality`",
         "A steady bit rate, such as 800k or 4 Mbit/s. A number without a unit is in bits per second.",
         R"({"type": ["string", "number"], "minimum": 10000, "pattern": "^[0-9.][0-9.eE+]* *[a-zA-Z/]*$"})",
         optional_field<T>(&T::bitrate, parse_bitrate, kBitrateForm, print_bitrate)},
        {"quality",
         "23",
         "An alternative to `bitrate`: from 1 (the best) to 50, like x264's CRF. Adding 6 halves the size. "
         "Encoders other than x264 and x265 get a bit rate that is estimated from it.",
         R"({"type": "integer", "minimum": 1, "maximum": 50})",
         {read_quality,
          [](const T& encoder) { return encoder.quality ? std::to_string(*encoder.quality) : ""; }}},
        {"keyframe_interval",
         "2 s",
         "The time between key frames. A longer interval saves space, but makes seeking coarser. A number "
         "without a unit is in seconds.",
         kSecondsSchema,
         {read_keyframe_interval, [](const T& encoder) { return print_seconds(encoder.keyframe_interval); }}},
    };
}

void read_video_path(const Node& node, VideoSinkConfig& sink)
{
    sink.path = read_text(node, "a file's name");
    if (const size_t end = sink.path.find("://"); end != std::string::npos && sink.path.find('/') > end)
        fail(node.where,
             "path must be a file's name, not a URL. To stream, use a sink of type rtsp or gstreamer");
    if (!has_extension(sink.path, ".mp4") && !has_extension(sink.path, ".mkv"))
        fail(node.where,
             fmt::format("path must end in .mp4 or .mkv, but is '{}'. For uncompressed frames, use a "
                         "sink of type file",
                         sink.path));
}

/// Empty unless `host` is an IPv4 address, or an IPv6 one in brackets.
std::string numeric_address(std::string host)
{
    const int family = host.starts_with('[') && host.ends_with(']') ? AF_INET6 : AF_INET;
    if (family == AF_INET6)
        host = host.substr(1, host.size() - 2);
    in6_addr address{};
    char text[INET6_ADDRSTRLEN] = "";
    if (inet_pton(family, host.c_str(), &address) == 1)
        inet_ntop(family, &address, text, sizeof text);
    return text;
}

void read_listen(const Node& node, RtspSinkConfig& sink)
{
    const std::string text(trim_spaces(node.text));
    const size_t colon = text.rfind(':');
    const std::string host = colon == std::string::npos ? "localhost" : lower_case(text.substr(0, colon));
    sink.address = numeric_address(host == "localhost" ? "127.0.0.1" : host.empty() ? "0.0.0.0" : host);
    sink.port = parse_within(std::string_view(text).substr(colon + 1), 1, 65535).value_or(0);
    // The value is not repeated, since it may be a URL with a password.
    if (sink.address.empty() || sink.port == 0)
        fail(
            node.where,
            R"(listen must be a numeric address and a port, such as "127.0.0.1:8554", "0.0.0.0:8554" or "[::]:8554")");
}

/// Whether it needs no escaping in a URL or in a header.
bool is_plain(std::string_view text, std::string_view signs)
{
    return std::ranges::all_of(text, [&](unsigned char c) {
        return std::isalnum(c) || signs.find(static_cast<char>(c)) != signs.npos;
    });
}

void read_mount(const Node& node, RtspSinkConfig& sink)
{
    sink.path = read_text(node, "a path such as /door");
    if (!sink.path.starts_with('/'))
        sink.path.insert(0, "/");
    if (sink.path.ends_with('/'))
        sink.path.pop_back();
    if (sink.path.empty() || !is_plain(sink.path, "/._-") || sink.path.find("//") != std::string::npos)
        fail(node.where,
             "path must be the end of the stream's URL, such as /door, in letters, digits and . _ - /");
}

void read_user(const Node& node, RtspSinkConfig& sink)
{
    sink.user = read_text(node, "a user's name");
    if (!is_plain(sink.user, "._-"))
        fail(node.where,
             "user must be a name in letters, digits and . _ -. The password belongs in 'password_file'");
}

/// `max_size: 20`, meant as gigabytes, would delete every earlier video.
void check_sizes(const Node& node, const SeriesLimits& limits)
{
    constexpr uint64_t kLeastBytes = 50'000;
    for (const auto& [key, bytes] :
         {std::pair("max_size", limits.max_size), std::pair("segment_size", limits.segment_size)})
        if (const Node* value = node.find(key); value && bytes < kLeastBytes)
            fail_value(*value, "at least 50 kB", ". A number alone is bytes, so add a unit, as in 20G");
}

void check_access(const Node& node, const RtspSinkConfig& sink)
{
    if (sink.user.empty() != sink.password_file.empty())
        fail(node.where, "'user' and 'password_file' need each other; give both");
    if (sink.open_to_all && !sink.user.empty())
        fail(
            node.where,
            "with 'auth: none' nobody is asked for the password; remove that, or 'user' and 'password_file'");
    if (const Node* auth = node.find("auth"); auth && !sink.open_to_all && sink.user.empty())
        fail(auth->where, "'auth: password' needs 'user' and 'password_file'");
    if (!sink.open_to_all && sink.user.empty() && !sink.address.starts_with("127.") && sink.address != "::1")
        fail(node.where,
             fmt::format("on {}, anyone on the network could watch this camera. Give the sink a 'user' "
                         "and a 'password_file', or state 'auth: none'",
                         sink.listen()));
}

void check_sharing(const Node& node, const RtspSinkConfig& sink, const RtspSinkConfig& earlier)
{
    if (sink.port != earlier.port)
        return;
    if (sink.address != earlier.address)
        fail(node.where,
             fmt::format("an earlier sink has this port at {}; use that address too, or another port",
                         earlier.listen()));
    if (sink.path == earlier.path)
        fail(node.where,
             fmt::format("an earlier sink serves {} on this port; give each its own 'path'", sink.path));
    if (!sink.user.empty() && sink.user == earlier.user && sink.password_file != earlier.password_file)
        fail(node.where, fmt::format("'{}' has another 'password_file' in an earlier sink on this port; use "
                                     "the same, or another 'user'",
                                     sink.user));
}

} // namespace

std::vector<Key<VideoSinkConfig>> video_keys()
{
    using T = VideoSinkConfig;
    const auto own =
        with_limit_keys<T>({{"path",
                             kRequired,
                             "A file name that ends in .mp4 or .mkv. Nothing is overwritten: after door.mp4 "
                             "come door-1.mp4, door-2.mp4 and so on.",
                             kTextSchema,
                             {read_video_path, [](const T& sink) { return print_text(sink.path); }}}});
    return with_shape_keys(with_keys(own, &T::encoder, encoder_keys()));
}

std::vector<Key<RtspSinkConfig>> rtsp_keys()
{
    using T = RtspSinkConfig;
    const std::vector<Key<T>> own{
        {"listen",
         "127.0.0.1:8554",
         "The address and port. `\"0.0.0.0:8554\"` is every IPv4 address, and needs a `user` or `auth: "
         "none`.",
         R"({"type": ["string", "integer"]})",
         {read_listen, [](const T& sink) { return print_text(sink.listen()); }}},
        {"path",
         "/camera",
         "The path part of the stream's URL. Sinks with different paths can share a port.",
         kTextSchema,
         {read_mount, [](const T& sink) { return print_text(sink.path); }}},
        {"user",
         "nobody is asked",
         "The user name that clients must log in with.",
         kTextSchema,
         {read_user, [](const T& sink) { return print_text(sink.user); }}},
        {"password_file", "none",
         "A file that holds the user's password on a single line. It is read at start-up.", kTextSchema,
         text_field(&T::password_file, "a file's name")},
        {"auth",
         "`password` if there is a `user`",
         "`none` lets anyone who can reach the address watch the stream.",
         R"({"enum": ["password", "none"]})",
         {[](const Node& node, T& sink) {
              sink.open_to_all = read_choice(node, {"password", "none"}) == 1;
          },
          [](const T& sink) { return std::string(sink.open_to_all ? "none" : ""); }}},
    };
    return with_shape_keys(with_keys(own, &T::encoder, encoder_keys()));
}

std::vector<Key<GstreamerSinkConfig>> gstreamer_keys()
{
    using T = GstreamerSinkConfig;
    return with_shape_keys<T>({{"pipeline", kRequired,
                                "The GStreamer pipeline that receives the frames, in `gst-launch-1.0` syntax "
                                "but without a source, such as `v4l2sink device=/dev/video9`.",
                                kTextSchema, text_field(&T::pipeline, "a GStreamer pipeline")}});
}

void check_last_sink(const Node& node, std::span<const SinkConfig> sinks)
{
    if (const auto* video = std::get_if<VideoSinkConfig>(&sinks.back()))
        check_sizes(node, video->limits);
    const auto* sink = std::get_if<RtspSinkConfig>(&sinks.back());
    if (!sink)
        return;
    check_access(node, *sink);
    for (const SinkConfig& other : sinks.first(sinks.size() - 1))
        if (const auto* earlier = std::get_if<RtspSinkConfig>(&other))
            check_sharing(node, *sink, *earlier);
}

} // namespace config
} // namespace ungrain
