#include <fmt/core.h>

#include "base/text.h"
#include "isp/config/yaml.h"
#include "isp/pixel_format.h"
#include "media/clip/format.h"
#include "media/clip/options.h"
#include "settings/endpoints.h"

namespace ungrain::config {

namespace {

void read_size(const Node& node, SourceConfig& source)
{
    source.size = parse_size(node.text);
    if (!source.size)
        fail_value(node,
                   fmt::format("a size such as 1920x1080, with sides from {} to {}", kMinSide, kMaxSide));
}

void read_mode(const Node& node, SourceConfig& source)
{
    const std::string_view text = node.text;
    const size_t colon = text.find(':');
    const bool has_bits = colon != std::string_view::npos;
    const std::optional<Size> size = parse_size(text.substr(0, colon));
    const std::optional<int> bits = has_bits ? parse_within(text.substr(colon + 1), 6, 24) : std::nullopt;
    if (!size || (has_bits && !bits))
        fail_value(node, "a sensor's mode such as 1640x1232, or 1640x1232:10 with its bits from 6 to 24");
    source.mode = SensorMode{*size, bits};
}

std::string print_mode(const SourceConfig& source)
{
    if (!source.mode)
        return "";
    const auto& [size, bits] = *source.mode;
    return bits ? quote(fmt::format("{}:{}", print_size(size), *bits)) : print_size(size);
}

/// YAML also spells its booleans True and FALSE.
std::string read_control_value(const Node& node, std::string_view allowed)
{
    const std::string text = read_text(node, allowed);
    const std::string lower = lower_case(text);
    return lower == "true" || lower == "false" ? lower : text;
}

void read_controls(const Node& node, SourceConfig& source)
{
    require_map(node);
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

std::string print_controls(const SourceConfig& source)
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

void read_format(const Node& node, SourceConfig& source)
{
    source.format = parse_pixel_format(node.text);
    if (!source.format)
        fail_value(node, fmt::format("one of {}", pixel_format_names()));
}

template <auto kField, auto kParse, const std::string_view& kForm>
void read_name(const Node& node, SourceConfig& source)
{
    source.*kField = kParse(node.text);
    if (!(source.*kField))
        fail_value(node, kForm);
}

template <auto kField, size_t kMax>
void read_bytes(const Node& node, SourceConfig& source)
{
    source.*kField = read_integer(node, 1, kMax);
}

template <auto kField>
std::string print_count(const SourceConfig& source)
{
    return source.*kField != 0 ? std::to_string(source.*kField) : "";
}

} // namespace

const Endpoint<SourceConfig>& source_endpoint()
{
    using Source = SourceConfig;
    static const std::vector<Key<Source>> keys = {
        {.name = "size",
         .types = {"libcamera", "file", "pattern", "v4l2"},
         .initial = "the camera's choice or the clip's own; 1280x720 for the pattern",
         .help = "The picture's size, as 1920x1080. A camera may adjust it. A file of raw frames needs it.",
         .schema = R"({"type": "string", "pattern": "^[0-9]+ ?[xX] ?[0-9]+$"})",
         .read = read_size,
         .print = [](const Source& source) { return print_size(source.size); }},
        {.name = "fps",
         .types = {"libcamera", "file", "pattern", "v4l2"},
         .initial = "30, where a camera can set it and for the pattern; unpaced for a file",
         .help = "Frames a second, from 0.001 to 1000.",
         .schema = R"({"type": "number", "minimum": 0.001, "maximum": 1000})",
         .read = [](const Node& node, Source& source) { source.fps = read_number(node, kMinFps, kMaxFps); },
         .print = [](const Source& source) { return source.fps ? print_number(*source.fps) : ""; }},
        {.name = "camera",
         .types = {"libcamera"},
         .initial = "the first colour camera",
         .help = "Part of the camera's id or model, or its number from 1, as `ungrain probe` lists them.",
         .schema = R"({"type": ["string", "integer"]})",
         .read = [](const Node& node,
                    Source& source) { source.camera = read_text(node, "a name or a number"); },
         .print = [](const Source& source) { return print_text(source.camera); }},
        {.name = "mode",
         .types = {"libcamera"},
         .initial = "the camera's choice for `size`",
         .help = "The sensor's mode, as 1640x1232, or with its bits as 1640x1232:10. It decides the field of "
                 "view, the noise and the highest rate. `size` defaults to it.",
         .schema = R"({"type": "string", "pattern": "^[0-9]+ ?[xX] ?[0-9]+(:[0-9]+)?$"})",
         .read = read_mode,
         .print = print_mode},
        {.name = "device",
         .types = {"v4l2"},
         .required = true,
         .help = "The capture device's node, as /dev/video11, or its name, as rkisp_mainpath, which stays "
                 "the same from boot to boot.",
         .schema = kTextSchema,
         .read = [](const Node& node, Source& source) { source.device = read_text(node, "a device node"); },
         .print = [](const Source& source) { return print_text(source.device); }},
        {.name = "controls",
         .types = {"libcamera", "v4l2"},
         .initial = "none",
         .help = "Camera controls by libcamera's own names, as `{ExposureTime: 20000, ColourGains: [1.8, "
                 "1.5]}`. For v4l2, by the names that `v4l2-ctl -l` lists.",
         .schema = R"({"type": ["object", "null"],
                       "additionalProperties": {"type": ["number", "boolean", "string", "array"]}})",
         .read = read_controls,
         .print = print_controls},
        {.name = "format",
         .types = {"libcamera", "file", "v4l2"},
         .initial = "the camera's best, or what the file's name tells",
         .help = "The pixel format: nv12, i420, nv21, yv12, nv16, i422, yuyv, yvyu, uyvy, grey, rgb24, "
                 "bgr24, rgbx or bgrx. Their usual other names do too, in any letter case.",
         .schema = kTextSchema,
         .read = read_format,
         .print =
             [](const Source& source) {
                 return std::string(source.format ? to_string(*source.format) : "");
             }},
        {.name = "range",
         .types = {"libcamera", "file", "v4l2"},
         .initial = "what the source says, or limited",
         .help = "Overrules the source's range: limited (tv) or full (pc).",
         .schema = kTextSchema,
         .read = read_name<&Source::range, parse_range, kRangeForm>,
         .print =
             [](const Source& source) { return std::string(source.range ? range_name(*source.range) : ""); }},
        {.name = "matrix",
         .types = {"libcamera", "file", "v4l2"},
         .initial = "what the source says, or bt601",
         .help = "Overrules the source's colour matrix: bt601 or bt709.",
         .schema = R"({"type": ["string", "integer"]})",
         .read = read_name<&Source::matrix, parse_matrix, kMatrixForm>,
         .print =
             [](const Source& source) {
                 return std::string(source.matrix ? matrix_name(*source.matrix) : "");
             }},
        {.name = "path",
         .types = {"file"},
         .required = true,
         .help = "The clip to read: a file, a FIFO, `\"-\"` for standard input, or a folder of frames. It "
                 "holds Y4M, a recording, or raw frames of the stated `size`.",
         .schema = kTextSchema,
         .read = [](const Node& node, Source& source) { source.path = read_text(node, "a file's name"); },
         .print = [](const Source& source) { return print_text(source.path); }},
        {.name = "loop",
         .types = {"file"},
         .initial = "false",
         .help = "Whether to start again at the clip's end. If not, the daemon exits there.",
         .schema = R"({"type": "boolean"})",
         .read = [](const Node& node, Source& source) { source.loop = read_bool(node); },
         .print = [](const Source& source) { return std::string(source.loop ? "true" : "false"); }},
        {.name = "stride",
         .types = {"file"},
         .initial = "no padding",
         .help = "The bytes from one row of raw frames to the next, in their first plane.",
         .schema = R"({"type": "integer", "minimum": 1, "maximum": 65536})",
         .read = read_bytes<&Source::stride, kMaxStride>,
         .print = print_count<&Source::stride>},
        {.name = "chroma_offset",
         .types = {"file"},
         .initial = "right after the last row of luma",
         .help = "The bytes from the start of a raw frame to its chroma, as 2088960 for 1088 rows of 1920.",
         .schema = R"({"type": "integer", "minimum": 1, "maximum": 1073741824})",
         .read = read_bytes<&Source::chroma_offset, kMaxChromaOffset>,
         .print = print_count<&Source::chroma_offset>},
        {.name = "sigma",
         .types = {"pattern"},
         .initial = "8",
         .help =
             "The RMS of the luma noise in mid-grey, in code values from 0 to 64. 0 gives the clean scene.",
         .schema = R"({"type": "number", "minimum": 0, "maximum": 64})",
         .read = [](const Node& node, Source& source) { source.sigma = read_number(node, 0, 64); },
         .print = [](const Source& source) { return print_number(source.sigma); }},
    };
    static const Endpoint<Source> endpoint{"source", {"libcamera", "file", "pattern", "v4l2"}, keys};
    return endpoint;
}

} // namespace ungrain::config
