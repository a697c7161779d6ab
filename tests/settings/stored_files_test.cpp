// What users stored with a release opens whole in every later one. If a test here fails, edit neither it nor
// its files in tests/data: mend the reader, or for a new key or field add another file that uses it.

#include <set>

#include <fmt/core.h>

#include "isp/config/noise.h"
#include "isp/config/presets.h"
#include "isp/config/stages.h"
#include "isp/config/yaml.h"
#include "isp/opencl/route.h"
#include "media/recording/reader.h"
#include "settings/endpoints.h"
#include "tests/media/clips.h"
#include "tests/settings/config_support.h"

namespace ungrain::test {
namespace {

namespace fs = std::filesystem;
using config::Node;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Facts = std::set<std::string>;

const std::string kData = UNGRAIN_SOURCE_DIR "/tests/data/";

Config stored(const std::string& name)
{
    return load_config(kData + "configuration-v1/" + name + ".yaml");
}

ChainConfig preset(const std::string& name, const NoiseConfig& noise = {})
{
    ChainConfig chain = load_config(name).chain;
    chain.noise = noise;
    return chain;
}

/// Adds each key as "path.key", and with its value as "path.key=value". A map's `type` joins its path.
void gather(const Node& node, std::string path, Facts& facts)
{
    if (node.kind == Node::Kind::Scalar)
        facts.insert(path + '=' + node.text);
    if (const Node* type = node.find("type"))
        path += '.' + type->text;
    for (const Node& child : node.children) {
        // Any gain stands for all.
        const std::string key = config::parse_number(child.key, 0, 1e9) ? "GAIN" : child.key;
        const std::string below = key.empty() ? path : path + '.' + key;
        facts.insert(below);
        gather(child, below, facts);
    }
}

/// JSON is YAML too.
void gather_lines(const std::string& text, Facts& facts)
{
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);)
        gather(config::parse_yaml(line, "a line"), "", facts);
}

/// Of the files in tests/data whose paths there start and end so.
Facts stored_facts(std::string_view start, std::string_view extension)
{
    Facts facts;
    for (const auto& entry : fs::recursive_directory_iterator(kData)) {
        const std::string path = entry.path();
        if (!path.substr(kData.size()).starts_with(start) || !path.ends_with(extension))
            continue;
        if (extension == ".jsonl")
            gather_lines(read_file(path), facts);
        else
            gather(config::parse_yaml(read_file(path), path), "", facts);
    }
    return facts;
}

void expect_stored(const Facts& facts, const std::string& fact)
{
    EXPECT_TRUE(facts.contains(fact)) << "add a file to tests/data that uses " << fact;
}

void expect_keys_stored(const Facts& facts, const Facts& written)
{
    ASSERT_FALSE(written.empty());
    for (const std::string& fact : written)
        if (fact.find('=') == std::string::npos)
            expect_stored(facts, fact);
}

TEST(StoredConfigurations, NameTheClassicPreset)
{
    EXPECT_TRUE(stored("classic").chain == preset("classic"));
}

TEST(StoredConfigurations, NameTheBestPresetAndADelay)
{
    EXPECT_TRUE(stored("best").chain == preset("best"));
    EXPECT_EQ(stored("delay").chain.stages.at(0).params.integer("delay"), 1);
}

TEST(StoredConfigurations, NameTheNightPresetAndItsStages)
{
    EXPECT_TRUE(stored("night").chain == preset("night"));
    const std::vector<StageConfig> stages = stored("defects-tone").chain.stages;
    EXPECT_THAT(config::print_pairs(stages.at(0), true),
                ElementsAre("threshold: 20", "noise: 1.5 sigma", "rows: 0", "columns: 8"));
    EXPECT_THAT(config::print_pairs(stages.at(1), true),
                ElementsAre("gain: 3", "gamma: 1.2", "auto: true", "deflicker: false"));
}

TEST(StoredConfigurations, UseEveryKeyAndChoice)
{
    const Facts facts = stored_facts("configuration-", ".yaml");
    const Node schema = config::parse_yaml(config_schema(), "the schema");
    for (const Node& key : schema.find("properties")->children) {
        expect_stored(facts, '.' + key.key);
        if (const Node* below = key.find("properties"))
            for (const Node& inner : below->children)
                expect_stored(facts, fmt::format(".{}.{}", key.key, inner.key));
    }
    for (const std::string_view route : route_names())
        expect_stored(facts, fmt::format(".route={}", route));
    for (const std::string_view name : config::preset_names())
        expect_stored(facts, fmt::format(".chain={}", name));

    const auto expect_endpoint = [&](std::string_view path, const auto& endpoint) {
        for (const auto& kind : endpoint.kinds) {
            expect_stored(facts, fmt::format(".{}.{}.type", path, kind.name));
            for (const auto& key : kind.keys)
                expect_stored(facts, fmt::format(".{}.{}.{}", path, kind.name, key.name));
        }
    };
    expect_endpoint("source", config::source_endpoint());
    expect_endpoint("sinks", config::sink_endpoint());

    for (const StageType* type : stage_types()) {
        for (const ParamSpec& spec : type->table) {
            expect_stored(facts, fmt::format(".chain.{}.{}", type->name, spec.name));
            for (const std::string_view choice : spec.choices)
                expect_stored(facts, fmt::format(".chain.{}.{}={}", type->name, spec.name, choice));
        }
    }
}

TEST(StoredConfigurations, Version1KeepsItsSourcesAndSinks)
{
    const Config camera = stored("libcamera");
    EXPECT_EQ(camera.chain.noise.profile.size(), 2U);
    EXPECT_EQ(camera, (Config{"gpu",
                              Route::Khronos,
                              LibcameraConfig{{.size = Size{1920, 1080},
                                               .fps = 29.97,
                                               .controls = {{"ExposureTime", {"20000"}},
                                                            {"AeEnable", {"false"}},
                                                            {"ColourGains", {"1.8", "1.5"}}},
                                               .format = PixelFormat::Nv12,
                                               .range = Range::Full,
                                               .matrix = Matrix::Bt709},
                                              "imx708"},
                              preset("quality", camera.chain.noise),
                              {DrmSinkConfig{"/dev/dri/card1", "HDMI-A-1", Size{1280, 720}, 59.94, 270},
                               FileSinkConfig{.path = "/var/lib/ungrain/out.y4m",
                                              .limits = {600, 500 << 20, 1'500'000'000}}},
                              {"/run/ungrain/front/control"}}));

    const auto even = [](float sigma) {
        PlaneNoise plane;
        plane.sigma.fill(sigma);
        return plane;
    };
    const PlaneNoise luma{{9, 8, 7, 6, 5, 4, 3, 2}, {2, 1.5, 1, 0.5, 4, 3, 2, 1}};
    EXPECT_EQ(stored("v4l2"),
              (Config{"Mali",
                      Route::Arm,
                      V4l2Config{{.size = Size{640, 480},
                                  .fps = 15,
                                  .controls = {{"analogue_gain", {"64"}}},
                                  .format = PixelFormat::Yuyv,
                                  .range = Range::Limited,
                                  .matrix = Matrix::Bt601},
                                 "/dev/video11"},
                      preset("fast", {.profile = {{1.5, {even(2), even(1)}}, {8, {luma, even(4)}}}}),
                      {DrmSinkConfig{.mode = Size{800, 480}, .rotation = 90},
                       FileSinkConfig{.path = "out.nv12", .limits = {90, 4096, 1ULL << 31}}}}));

    EXPECT_EQ(stored("file"), (Config{"cpu",
                                      Route::HostPointer,
                                      FileSourceConfig{.size = Size{780, 360},
                                                       .fps = 25,
                                                       .format = PixelFormat::I420,
                                                       .range = Range::Limited,
                                                       .matrix = Matrix::Bt601,
                                                       .path = "night.yuv",
                                                       .loop = true,
                                                       .stride = 832,
                                                       .chroma_offset = 306176},
                                      {.noise = {.sigma = 4.5}},
                                      {FileSinkConfig{.path = "-"}, DrmSinkConfig{}}}));

    EXPECT_EQ(stored("pattern"),
              (Config{"auto", Route::Copy, PatternConfig{.size = Size{320, 240}, .fps = 60, .sigma = 12},
                      preset("default")}));
}

TEST(StoredConfigurations, Version1KeepsItsStreams)
{
    using Family = EncoderConfig::Family;
    const SeriesLimits limits{300, 1 << 30, uint64_t{20} << 30};
    const Config config = stored("streams");
    EXPECT_THAT(
        config.sinks,
        ElementsAre(SinkConfig(VideoSinkConfig{
                        "door.mp4", limits, {Codec::H265, Family::X265, {}, 28, 0.5}, {Size{640, 360}, 5}}),
                    SinkConfig(VideoSinkConfig{"door.mkv", {}, {Codec::H264, Family::V4l2, 4'000'000}}),
                    SinkConfig(RtspSinkConfig{"0.0.0.0",
                                              554,
                                              "/door",
                                              "nvr",
                                              "door.secret",
                                              false,
                                              {Codec::H264, Family::Rockchip, 800'000, {}, 1}}),
                    SinkConfig(RtspSinkConfig{"::",
                                              8555,
                                              "/camera",
                                              "",
                                              "",
                                              true,
                                              {Codec::H264, Family::Va, {}, 30},
                                              {Size{320, 180}, 10}}),
                    SinkConfig(RtspSinkConfig{.encoder = {.family = Family::X264}}),
                    SinkConfig(RtspSinkConfig{.path = "/b", .encoder = {.family = Family::OpenH264}}),
                    SinkConfig(GstreamerSinkConfig{"v4l2sink device=/dev/video9", {Size{1280, 720}, 15}})));
    EXPECT_EQ(parse(to_yaml(config)), config);
}

TEST(StoredConfigurations, Version1KeepsItsMjpeg)
{
    const Config config = stored("mjpeg");
    EXPECT_EQ(std::get<V4l2Config>(config.source), (V4l2Config{{.mjpeg = true}, "/dev/video0"}));
    EXPECT_EQ(parse(to_yaml(config)), config);
    EXPECT_FALSE(std::get<V4l2Config>(parse(to_yaml(config), {"source.format=yuyv"}).source).mjpeg);
}

TEST(StoredConfigurations, Version1KeepsItsModeTimingAndDisabledStages)
{
    const Config config = stored("mode-timing-enabled");
    EXPECT_EQ(std::get<LibcameraConfig>(config.source).mode, (SensorMode{{1640, 1232}, 10}));
    EXPECT_FALSE(config.chain.stages.at(0).enabled);
    EXPECT_EQ(config.chain.stages.at(0).params.amount("luma"), Amount{6});
    EXPECT_EQ(std::get<FileSinkConfig>(config.sinks.at(0)).timing, FileSinkConfig::Timing::Queued);
    EXPECT_EQ(std::get<FileSinkConfig>(config.sinks.at(1)).timing, FileSinkConfig::Timing::RealTime);
    EXPECT_EQ(std::get<FileSinkConfig>(config.sinks.at(2)).timing, FileSinkConfig::Timing::Newest);
    EXPECT_EQ(parse(to_yaml(config)), config);
}

TEST(StoredConfigurations, Version1KeepsItsParameters)
{
    const Node root = config::parse_yaml(read_file(kData + "configuration-v1/stages.yaml"), "stages.yaml");
    const std::vector<StageConfig> stages = stored("stages").chain.stages;
    ASSERT_EQ(stages.size(), 20U);
    for (size_t i = 0; i < stages.size(); ++i) {
        const Node& written = root.find("chain")->children.at(i).children.at(0);
        EXPECT_EQ(stages[i].type->name, written.key);
        for (const Node& param : written.children)
            EXPECT_EQ(param.key == "id" ? stages[i].id : config::print_param(stages[i].params.get(param.key)),
                      param.text)
                << param.where;
    }
}

TEST(StoredConfigurations, Version1KeepsItsGeometryAndTheShapesOfSinks)
{
    const Config config = stored("geometry");
    const Params& params = config.chain.stages.at(0).params;
    EXPECT_TRUE(params.get("crop") == ParamValue(Rectangle{320, 180, {1280, 720}}));
    EXPECT_TRUE(params.get("size") == ParamValue(Size{960, 540}));
    EXPECT_EQ(config.chain.output_size({1920, 1080}), (Size{960, 540}));
    EXPECT_EQ(std::get<FileSinkConfig>(config.sinks.at(0)).shape, (SinkShape{Size{640, 360}, 5}));
}

TEST(StoredConfigurations, Version1KeepsItsForms)
{
    const Config forms = stored("forms");
    EXPECT_FALSE(forms.route);
    EXPECT_TRUE(forms.source == SourceConfig(PatternConfig{}));
    const std::vector<StageConfig>& stages = forms.chain.stages;
    ASSERT_EQ(stages.size(), 6U);
    for (const size_t bare : {0, 1})
        EXPECT_TRUE(stages[bare].params == Params(stages[bare].type->table));
    for (const size_t mild : {2, 3}) {
        EXPECT_EQ(stages[mild].params.amount("luma"), Amount{6});
        EXPECT_EQ(stages[mild].params.amount("chroma"), (Amount{1.2, true}));
    }
    EXPECT_EQ(stages[4].id, "blotches");
    EXPECT_EQ(stages[4].params.get("luma"),
              ParamValue(std::vector<Amount>{{8}, {0.5, true}, {1, false, {{1, 1}, {4, 3}}}}));
    EXPECT_EQ(stages[4].params.amount("chroma"), (Amount{1, true, {{1, 1}, {8, 2}}}));
    EXPECT_EQ(stages[5].params.amount("gain"), (Amount{0.4, false, {{1, 0.4}, {16, 0.1}}}));
}

TEST(StoredProfiles, UseEveryKey)
{
    Facts written;
    gather(config::parse_yaml(config::print_profile({{1, {}}}), "a profile"), "", written);
    expect_keys_stored(stored_facts("noise-profile-", ".yaml"), written);
}

TEST(StoredProfiles, Version1KeepsItsValues)
{
    const std::string path = kData + "noise-profile-v1.yaml";
    const auto profile = parse("", {"noise=" + path}).chain.noise.profile;
    ASSERT_EQ(profile.size(), 2U);
    EXPECT_EQ(profile[1].gain, 8);
    EXPECT_THAT(profile[1].noise.luma.sigma,
                ElementsAre(6.19F, 6.19F, 6.87F, 7.48F, 7.95F, 8.3F, 8.48F, 8.58F));
    EXPECT_THAT(profile[0].noise.chroma.bands,
                ElementsAre(1.33F, 1.04F, 0.97F, 0.86F, 2.33F, 1.55F, 1.17F, 1.03F));
}

TEST(StoredRecordings, UseEveryField)
{
    using namespace recording;
    const FrameInfo info{1, 1, 1, 1};
    std::string lines;
    append_line(lines, Header{.format = {.rate = Ratio{}, .pixel_aspect = Ratio{}}});
    append_line(lines, ChainState{});
    append_line(lines, info);
    append_line(lines, Lost{info});
    append_line(lines, End{"a reason", "next.jsonl"});
    static_assert(std::variant_size_v<Line> == 6, "write the new type of line above");
    Facts written;
    gather_lines(lines, written);
    const Facts facts = stored_facts("", ".jsonl");
    expect_keys_stored(facts, written);
    for (const std::string_view preview : kPreviewNames)
        expect_stored(facts, fmt::format(".chain.preview={}", preview));
}

TEST(StoredRecordings, Version1KeepsItsValues)
{
    ClipReader clip(kData + "segments-v1.jsonl");
    const recording::Reader& reader = *clip.recording();
    const ClipFormat format{Layout::packed(PixelFormat::Nv12, {4, 2}),
                            {Matrix::Bt709, Range::Full},
                            Ratio{30000, 1001},
                            Ratio{4, 3},
                            Siting::TopLeft};
    EXPECT_EQ(reader.header(),
              (recording::Header{format, "a device", "1.2", "mobile", "0.1.0", "0123456789abcdef", 1}));

    std::vector<std::string> seen;
    for (std::string frame(format.layout.bytes(), 0); clip.read(bytes(frame));) {
        const FrameInfo info = clip.info();
        const NoiseConfig noise = parse(reader.chain()->yaml).chain.noise;
        seen.push_back(fmt::format(
            "{} {} {} {} {} {} sigma {} lost {}", frame, info.sequence, info.timestamp_ns, info.gain.value(),
            info.exposure_us.value(), kPreviewNames.at(static_cast<size_t>(reader.chain()->preview)),
            noise.sigma ? *noise.sigma : noise.profile.at(0).noise.luma.sigma[0], reader.lost()));
    }
    EXPECT_THAT(seen, ElementsAre("first frame. 7 1000000000 2.5 20000 split sigma 5 lost 0",
                                  "second frame 8 1033366667 4 33000.5 bypass sigma 3 lost 0",
                                  "third frame. 11 1133466667 8 33000.5 bypass sigma 3 lost 2"));
    EXPECT_EQ(reader.frames_before_loss(), 2U);
    EXPECT_THAT(reader.damage(), testing::IsEmpty());
}

TEST(StoredFiles, ALaterVersionIsRefusedWithItsCure)
{
    const Scratch scratch;
    const auto refusal = [](const std::string& path) {
        return ThrowsMessage<Error>(
            AllOf(HasSubstr(path), HasSubstr("version 2"), testing::EndsWith("install a newer one")));
    };
    const std::string side_file = scratch.write("r.jsonl", R"({"type":"recording","version":2,"planes":[]})"
                                                           "\n");
    EXPECT_THAT([&] { ClipReader clip(side_file); }, refusal(side_file));
    const std::string profile = scratch.write("p.yaml", "version: 2\ntemperatures: {}\n");
    EXPECT_THAT([&] { parse("", {"noise=" + profile}); }, refusal(profile));
}

} // namespace
} // namespace ungrain::test
