#include <type_traits>

#include <fmt/core.h>

#include "base/text.h"
#include "isp/config/yaml.h"
#include "isp/pixel_format.h"
#include "media/clip/format.h"
#include "media/clip/options.h"
#include "settings/endpoints.h"

namespace ungrain::config {

namespace {

std::optional<SensorMode> parse_sensor_mode(std::string_view text)
{
    const size_t colon = text.find(':');
    const bool has_bits = colon != std::string_view::npos;
    const std::optional<Size> size = parse_size(text.substr(0, colon));
    const std::optional<int> bits = has_bits ? parse_within(text.substr(colon + 1), 6, 24) : std::nullopt;
    return size && (bits || !has_bits) ? std::optional(SensorMode{*size, bits}) : std::nullopt;
}

std::string print_sensor_mode(const SensorMode& mode)
{
    return mode.bits ? quote(fmt::format("{}:{}", print_size(mode.size), *mode.bits)) : print_size(mode.size);
}

/// YAML also spells its booleans True and FALSE.
std::string read_control_value(const Node& node, std::string_view allowed)
{
    const std::string text = read_text(node, allowed);
    const std::string lower = lower_case(text);
    return lower == "true" || lower == "false" ? lower : text;
}

void read_controls(const Node& node, CameraConfig& source)
{
    require_map(node);
    source.controls.clear();
    for (const Node& entry : node.children) {
        CameraControl control{entry.key, {}, entry.key_where};
        if (parse_number(entry.key, 0, 1e9))
            fail(entry.key_where, "a control's name belongs here; write decimals with a point, not a comma");
        if (entry.kind != Node::Kind::List || entry.children.empty())
            control.values.push_back(read_control_value(entry, "a value or a list of values"));
        for (const Node& element : entry.children)
            control.values.push_back(read_control_value(element, "a single value"));
        source.controls.push_back(std::move(control));
    }
}

std::string print_controls(const CameraConfig& source)
{
    std::string pairs;
    for (const CameraControl& control : source.controls) {
        std::string values;
        for (const std::string& value : control.values)
            values.append(values.empty() ? "" : ", ").append(quote(value));
        pairs += fmt::format("{}{}: {}", pairs.empty() ? "" : ", ", quote(control.name),
                             control.values.size() == 1 ? values : fmt::format("[{}]", values));
    }
    return fmt::format("{{{}}}", pairs);
}

Access<FileSourceConfig> offset_field(size_t FileSourceConfig::*member, int max)
{
    const auto print = [](size_t bytes) { return bytes != 0 ? std::to_string(bytes) : ""; };
    return member_field<FileSourceConfig>(member, print, read_integer, 1, max);
}

template <class T>
Access<T> format_field()
{
    return {[](const Node& node, T& source) {
                source.format = parse_pixel_format(node.text);
                source.mjpeg = names_mjpeg(node.text);
                if (!source.format && !source.mjpeg)
                    fail_value(node, fmt::format("one of {}, mjpeg", pixel_format_names()));
            },
            [](const T& source) {
                return std::string(source.mjpeg ? "mjpeg" : source.format ? to_string(*source.format) : "");
            }};
}

/// The keys of the source whose settings are `T`, in the order in which they are printed.
template <class T>
std::vector<Key<T>> source_keys()
{
    std::vector<Key<T>> keys;
    keys.push_back(
        {"size", "the camera's choice or the clip's own; 1280x720 for the pattern",
         "The picture's size, such as 1920x1080. A camera may adjust it. A file of raw frames needs it.",
         kSizeSchema, size_field<T>(&T::size)});
    keys.push_back({"fps", "30, where a camera can set it and for the pattern; unpaced for a file",
                    "Frames per second, from 0.001 to 1000.", kFpsSchema, fps_field<T>(&T::fps)});
    if constexpr (std::is_same_v<T, LibcameraConfig>) {
        keys.push_back({"camera", "the first colour camera",
                        "Part of the camera's id or model, or its number (counting from 1), as `ungrain "
                        "probe` lists them.",
                        R"({"type": ["string", "integer"]})", text_field(&T::camera, "a name or a number")});
        keys.push_back(
            {"mode", "the camera's choice for `size`",
             "The sensor mode, such as 1640x1232, or 1640x1232:10 to include the bit depth. It determines "
             "the field of view, the noise and the highest frame rate. `size` defaults to it.",
             R"({"type": "string", "pattern": "^[0-9]+ ?[xX] ?[0-9]+(:[0-9]+)?$"})",
             optional_field<T>(
                 &T::mode, parse_sensor_mode,
                 "a sensor's mode such as 1640x1232, or 1640x1232:10 with its bits from 6 to 24",
                 print_sensor_mode)});
    }
    if constexpr (std::is_same_v<T, V4l2Config>)
        keys.push_back({"device", kRequired,
                        "The capture device's node, such as /dev/video11, or its name, such as "
                        "rkisp_mainpath. Unlike the node, the name stays the same across reboots.",
                        kTextSchema, text_field(&T::device, "a device node")});
    if constexpr (std::is_base_of_v<CameraConfig, T>)
        keys.push_back({"controls", "none",
                        "Camera controls by libcamera's own names, such as `{ExposureTime: 20000, "
                        "ColourGains: [1.8, 1.5]}`. For v4l2, by the names that `v4l2-ctl -l` lists.",
                        R"({"type": ["object", "null"],
                       "additionalProperties": {"type": ["number", "boolean", "string", "array"]}})",
                        Access<T>{read_controls, print_controls}});
    if constexpr (std::is_same_v<T, PatternConfig>) {
        keys.push_back(
            {"sigma", "8",
             "The RMS of the luma noise in mid-grey, in code values from 0 to 64. 0 gives the clean scene.",
             R"({"type": "number", "minimum": 0, "maximum": 64})",
             member_field<T>(&T::sigma, print_number, read_number, 0, 64)});
    } else {
        keys.push_back(
            {"format", "the camera's best, or what the file's name tells",
             "The pixel format: nv12, i420, nv21, yv12, nv16, i422, yuyv, yvyu, uyvy, grey, rgb24, bgr24, "
             "rgbx, bgrx or mjpeg. Their common aliases are accepted too, in any letter case.",
             kTextSchema, format_field<T>()});
        keys.push_back({"range", "what the source says, or limited",
                        "Overrides the source's range: limited (tv) or full (pc).", kTextSchema,
                        optional_field<T>(&T::range, parse_range, kRangeForm, range_name)});
        keys.push_back({"matrix", "what the source says, or bt601",
                        "Overrides the source's colour matrix: bt601 or bt709.",
                        R"({"type": ["string", "integer"]})",
                        optional_field<T>(&T::matrix, parse_matrix, kMatrixForm, matrix_name)});
    }
    if constexpr (std::is_same_v<T, FileSourceConfig>) {
        keys.push_back(
            {"path", kRequired,
             "The clip to read: a file, a FIFO, `\"-\"` for standard input, or a folder of frames. It "
             "holds Y4M, MJPEG, a recording, or raw frames of the stated `size`.",
             kTextSchema, text_field(&T::path, "a file's name")});
        keys.push_back({"loop", "false",
                        "Whether to start again at the clip's end. If not, the daemon exits there.",
                        R"({"type": "boolean"})",
                        member_field<T>(
                            &T::loop, [](bool on) { return on ? "true" : "false"; }, read_bool)});
        keys.push_back({"stride", "no padding",
                        "The number of bytes from one row to the next, in the first plane of a raw frame.",
                        R"({"type": "integer", "minimum": 1, "maximum": 65536})",
                        offset_field(&T::stride, kMaxStride)});
        keys.push_back({"chroma_offset", "right after the last row of luma",
                        "The number of bytes from the start of a raw frame to its chroma, such as 2088960 "
                        "for 1088 rows of 1920 bytes.",
                        R"({"type": "integer", "minimum": 1, "maximum": 1073741824})",
                        offset_field(&T::chroma_offset, kMaxChromaOffset)});
    }
    return keys;
}

} // namespace

const Endpoint<SourceConfig>& source_endpoint()
{
    static const Endpoint<SourceConfig> endpoint{"source",
                                                 {{"libcamera", source_keys<LibcameraConfig>()},
                                                  {"file", source_keys<FileSourceConfig>()},
                                                  {"pattern", source_keys<PatternConfig>()},
                                                  {"v4l2", source_keys<V4l2Config>()}}};
    return endpoint;
}

} // namespace ungrain::config
