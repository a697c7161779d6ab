#include "tests/fuzz/targets.h"

#include <fstream>

#include <fmt/core.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/unique_fd.h"
#include "media/clip/reader.h"
#include "media/recording/side_file.h"
#include "settings/config.h"
#include "settings/request.h"
#if UNGRAIN_MJPEG
#include "tests/support/jpeg.h"
#endif

namespace ungrain::fuzz {
namespace {

void require(bool promise, const char* what)
{
    if (!promise)
        throw std::logic_error(what);
}

template <class Refusal, class Parse>
bool takes(Parse parse)
{
    try {
        parse();
        return true;
    } catch (const Refusal& error) {
        require(*error.what() != 0, "a refusal says why");
        return false;
    }
}

void check_layout(const Layout& layout)
{
    for (const int side : {layout.size.width, layout.size.height})
        require(side >= kMinSide && side <= kMaxSide, "sides are within the limits");
    for (int i = 0; i < layout.plane_count(); ++i) {
        const Extent plane = layout.extent(i);
        require(plane.stride >= plane.row_bytes, "rows do not overlap");
        require(plane.offset + plane.stride * plane.rows <= layout.bytes(), "planes lie within the frame");
    }
}

/// A byte of the clip stands for at most `expansion` bytes of its frames.
bool clip(std::string_view text, const ClipOptions& options, size_t expansion)
{
    const UniqueFd file(memfd_create("clip", MFD_CLOEXEC));
    require(write(file.get(), text.data(), text.size()) == std::ssize(text), "the clip is written");
    return takes<Error>([&] {
        ClipReader reader(fmt::format("/proc/self/fd/{}", file.get()), options);
        check_layout(reader.format().layout);
        if (reader.format().layout.bytes() > 1 << 16)
            return;
        std::vector<uint8_t> frame(reader.format().layout.bytes());
        const uint64_t promised = reader.frame_count().value();
        for (size_t count = 1; reader.read(frame); ++count)
            require(count <= promised && count * frame.size() < text.size() * expansion &&
                        reader.info().timestamp_ns >= 0,
                    "frames are real");
    });
}

bool y4m(std::string_view text)
{
    return clip(text, {}, 1);
}

bool side_file(std::string_view text)
{
    return takes<Error>([&] {
        const recording::Line line = recording::parse_line(text);
        if (const auto* header = std::get_if<recording::Header>(&line))
            check_layout(header->format.layout);
    });
}

bool configuration(std::string_view text)
{
    // 'noise' may name a file, and the fuzzer must not wander among the machine's.
    const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
    if (has("/") || (has("\\") && has("2")))
        return false;
    Config config;
    if (!takes<ConfigError>([&] { config = parse_config(text, "fuzz.yaml"); }))
        return false;
    require(parse_config(to_yaml(config), "printed.yaml") == config, "a configuration prints as it is");
    return true;
}

bool control(std::string_view text)
{
    return takes<UsageError>([&] { parse_request(text); });
}

std::vector<std::string> lines_of(const std::string& path)
{
    std::vector<std::string> lines;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);)
        lines.push_back(line);
    return lines;
}

} // namespace

std::span<const Target> targets()
{
    static const std::vector<Target> kTargets
    {
        {"y4m",
         y4m,
         {"YUV4MPEG2 W2 H2 F30000:1001 Ip A1:1 C420mpeg2 XCOLORRANGE=FULL\nFRAME\nabcdefFRAME Xa=b\nabcdef",
          "YUV4MPEG2 C422 W3 H2 F0:0\nFRAME\nabcdefghijklmn", "YUV4MPEG2 W2 H2 Cmono\nFRAME\nabcd"}},
#if UNGRAIN_MJPEG
            {"mjpeg",
             [](std::string_view text) { return clip(text, {.mjpeg = true}, 1024); },
             {test::without_tables(test::make_jpeg({17, 9})) + test::make_jpeg({17, 9}, 1, TJSAMP_411),
              test::make_jpeg({8, 8}, 0, TJSAMP_420, TJFLAG_PROGRESSIVE),
              test::make_jpeg({3, 5}, 0, TJSAMP_444), test::make_jpeg({2, 2}, 0, TJSAMP_GRAY)}},
#endif
            {"side_file", side_file, lines_of(UNGRAIN_SOURCE_DIR "/tests/data/recording-v1.jsonl")},
            {"configuration",
             configuration,
             {"device: cpu\nsource: {size: 1920x1080, fps: 30, controls: {ColourGains: [1.9, 1.6]}}\n"
              "chain:\n  - temporal:\n  - wavelet: {luma: 0, chroma: [1, 2 sigma], levels: 2}\n"
              "  - edge: &a {gain: {by_gain: {1: 0.4, 16: 0.1}}}\n"
              "sinks: [{type: drm, mode: 640x480@60}, {type: file, path: 'a b', max_size: 1G, segment_time: "
              "1h}]\n"
              "control: {socket: s}\n",
              "source: {type: file, path: a.yuv, size: 64x48, format: yuyv, stride: 256, range: "
              "full}\nchain: "
              "fast\n",
              "noise: {version: 1, gains: {1: {luma: {sigma: 2}, chroma: {sigma: 3}}}}\nroute: copy\nsinks: "
              "[]\n"}},
            {"control",
             control,
             {R"({"request":"status"})", R"({"request":"set","settings":["dct.luma=6"]})",
              R"({"request":"preview","mode":"split"})", R"({"request":"record","frames":3,"seconds":1.5})",
              R"({"request":"snapshot","of":"input"})"}},
    };
    return kTargets;
}

} // namespace ungrain::fuzz
