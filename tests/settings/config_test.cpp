#include "settings/config.h"

#include <array>
#include <map>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "isp/config/presets.h"
#include "settings/endpoints.h"
#include "tests/settings/config_support.h"
#include "tests/support/scratch.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kSample = R"(# A comment.
device: cpu
source:
  size: 1920x1080
  fps: 29.97
  camera: 2
  controls: {ExposureTime: 20000, ColourGains: [1.8, 1.5]}
noise: {version: 1, gains: {2: {luma: {sigma: 3}, chroma: {sigma: 1.5}}}}
chain:
  - wavelet: {luma: [8, 4], chroma: {by_gain: {1: 1 sigma, 8: 2 sigma}}, levels: 2}
  - nlmeans
  - nlmeans:
      id: second
      search: 2
sinks:
  - {card: /dev/dri/card1, connector: HDMI-A-1, mode: 1280x720@59.94, rotation: 270}
  - {type: file, path: "-"}
)";

std::string replaced(std::string text, std::string_view from, std::string_view to)
{
    for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    return text;
}

TEST(Config, EveryKeyIsOptional)
{
    const Config defaults{.chain = load_config("default").chain, .sinks = {SinkConfig{}}};
    for (const char* text : {"", "# nothing\n", "{}", "---\nsource:\nsinks: [drm]\nchain: default\n---\n"})
        EXPECT_EQ(parse(text), defaults) << text;
    EXPECT_EQ(parse("chain: []\nsinks: []"), Config{});
}

TEST(Config, ValuesArriveWhereTheyBelong)
{
    const Config config = parse(kSample);
    Config expected{.device = "cpu", .chain = config.chain};
    expected.source =
        LibcameraConfig{{.size = Size{1920, 1080},
                         .fps = 29.97,
                         .controls = {{"ExposureTime", {"20000"}}, {"ColourGains", {"1.8", "1.5"}}}},
                        "2"};
    expected.sinks = {DrmSinkConfig{"/dev/dri/card1", "HDMI-A-1", Size{1280, 720}, 59.94, 270},
                      FileSinkConfig{"-"}};
    EXPECT_EQ(config, expected);
    EXPECT_EQ(controls_of(config.source).at(0).where, "my.yaml:7:14");

    const auto& stages = config.chain.stages;
    ASSERT_EQ(stages.size(), 3U);
    EXPECT_THAT(std::get<std::vector<Amount>>(stages[0].params.get("luma")),
                ElementsAre(Amount{8}, Amount{4}));
    EXPECT_TRUE(stages[1].params == Params(stages[1].type->table));
    EXPECT_EQ(stages[2].id, "second");
    EXPECT_EQ(stages[2].params.integer("search"), 2);
}

TEST(Config, OtherSpellingsMeanTheSame)
{
    const std::string sample(kSample);
    for (const std::string& text :
         {"\xef\xbb\xbf" + sample, replaced(sample, "\n", "\r\n"), replaced(sample, "\n", "\r"),
          replaced(sample, "1920x", "1920X"), replaced(sample, "search: 2", "search: \"2\""),
          replaced(sample, "29.97", "'+2.997e1'"),
          replaced(replaced(sample, "levels: 2", "levels: &n 2"), "search: 2", "search: *n")})
        EXPECT_EQ(parse(text), parse(sample)) << text;
    const std::string loud =
        "{device: GPU, route: Copy, source: PATTERN, noise: Auto, chain: [temporal: {motion: None}]}";
    EXPECT_EQ(parse(loud), parse(lower_case(loud)));
    EXPECT_EQ(parse("source: {controls: {A: True, B: [FALSE]}}"),
              parse("source: {controls: {A: true, B: [false]}}"));
    EXPECT_EQ(parse(sample, {"source.type=Pattern"}), parse(sample, {"source.type=pattern"}));
}

TEST(Config, AMistakeIsPlacedAndExplained)
{
    const std::array<std::string, 3> cases[] = {
        {"chian: []", "1:1",
         "did you mean 'chain'? Allowed: device, route, source, noise, chain, sinks or control"},
        {"device: cpu\ndevice: gpu", "2:1", "duplicate key 'device'; it is already set at my.yaml:1:1"},
        {"chain:\n  - nlmean:", "2:5", "unknown stage 'nlmean'; did you mean 'nlmeans'?"},
        {"chain:\n  - edge: {gian: 1}", "2:12", "did you mean 'gain'? Allowed: gain, threshold"},
        {"chain:\n  - edge: {gain: 1, gain: 2}", "2:21", "duplicate"},
        {"chain:\n  - edge: {gain: 9}", "2:18", "gain must be a number from 0 to 8, but is '9'"},
        {"chain:\n  - edge: {gain: .nan}", "2:18", "from 0 to 8"},
        {"chain:\n  - edge: {gain: nan}", "2:18", "from 0 to 8"},
        {"chain:\n  - edge: {gain: inf}", "2:18", "from 0 to 8"},
        {"chain:\n  - edge: {gain: [1]}", "2:18", "is a list"},
        {"chain:\n  - edge: {gain: 0,5}", "2:20", "decimals with a point"},
        {"chain:\n  - edge: {gain:1}", "2:12", "a colon and a space"},
        {"chain:\n  - edge:\n      gain: 0,5", "3:13", "decimals with a point"},
        {"chain:\n  - edge:\n      gain:\nsinks: []", "3:7", "is empty"},
        {"chain:\n  - edge:\n    gain: 1", "3:5", "indent 'gain' further"},
        {"chain:\n  - edge: 1", "2:11", "must be a map"},
        {"chain:\n\t- edge:", "2:1", "not tabs"},
        {"```yaml\nchain: []\n```", "1:1", "Markdown fence"},
        {"control: {socket: " + std::string(108, 'x') + "}", "1:19", "choose a shorter one"},
        {"device:\u00a0cpu", "1:8", "no-break space"},
        {"chain: [nlmeans: {search: 2.5}]", "1:27", "an integer from 1 to 10"},
        {"chain: [wavelet: {luma: [1, 2]}]", "1:25", "a list of 4, as levels is 4"},
        {"chain: [color_map: {map: gren}]", "1:26", "did you mean 'green'?"},
        {"chain: [edge, edge]", "1:15", "id: edge2"},
        {"chain: [edge: {id: source}]", "1:20", "a name other than"},
        {"chain: [edge: {id: a.b}]", "1:20", "letters"},
        {"chain: fats", "1:8", "did you mean 'fast'?"},
        {"chain:\nsinks: []", "1:1", "[] for none"},
        {"source: {size: 1x1}", "1:16", "from 2 to 16384"},
        {"source: {path: a.y4m}", "1:10", "'path' needs type: file"},
        {"source: {type: file}", "1:16", "needs a 'path'"},
        {"source: {type: file, path: a, loop: maybe}", "1:37", "true or false"},
        {"source: {controls: {Gain: 1,5}}", "1:29", "decimals with a point"},
        {"sinks: {type: drm}", "1:8", "must be a list"},
        {"sinks: [{type: file, path: a, rotation: 0}]", "1:31", "needs type: drm"},
        {"sinks: [rotation: 45]", "1:19", "0, 90, 180 or 270"},
        {"sinks: [mode: 640x480@fast]", "1:15", "1920x1080@60"},
        {"sinks:\n  - path: -\n", "2:11", "needs its quotes"},
        {"chain: [edge", "1:1", "invalid YAML"},
        {"chain: []\n---\nsinks: []", "3:1", "outside the first YAML document"},
        {"version: 1\ngains: {}", "2:1", "this is a noise profile"},
        {"chain: &a [*a]", "1:12", "alias"},
    };
    for (const auto& [text, place, message] : cases)
        EXPECT_THAT(error_of(text), AllOf(StartsWith("my.yaml:" + place + ": "), HasSubstr(message))) << text;
}

TEST(Config, WhatWouldGrowWithoutBoundIsRefusedByItsLimit)
{
    const auto repeated = [](const std::string& part, int count) {
        std::string text;
        for (int i = 0; i < count; ++i)
            text += part;
        return text;
    };
    const std::pair<std::string, std::string> cases[] = {
        {repeated("[", 100'000), "past the limit of 16"},
        {"- &a " + repeated("[", 10) + repeated("]", 10) + "\n- " + repeated("[", 10) + "*a",
         "past the limit of 16"},
        {"- &a [" + repeated("0,", 200) + "]\n- [" + repeated("*a,", 200) + "]", "at most 20000 values"},
        {"- &a " + repeated("x", 100'000) + "\n- [" + repeated("*a,", 9000) + "]", "1 MiB of text"},
        {"- &a {? " + repeated("x", 100'000) + "}\n- [" + repeated("*a,", 5000) + "]", "1 MiB of text"},
        {"chain: [" + repeated("edge,", 65) + "]", "at most 64 stages, and this has 65"},
        {"source: {size: 16385x2}", "16385x2"},
    };
    for (const auto& each : cases)
        EXPECT_THAT([&] { parse(each.first); },
                    testing::ThrowsMessage<ConfigError>(testing::HasSubstr(each.second)));
}

TEST(Config, DamagedTextLoadsOrIsAConfigError)
{
    const std::string_view marks = ":,-[]{}&*!|>'\"#?% \t\n\r";
    for (unsigned seed = 0; seed < 3000; ++seed) {
        std::mt19937 random(seed);
        std::string text(kSample);
        for (unsigned edits = 0; edits <= seed % 3; ++edits) {
            const size_t at = random() % text.size();
            const size_t length = random() % 3;
            text.replace(at, length, 1, marks[random() % marks.size()]);
        }
        try {
            const Config config = parse(text);
            EXPECT_EQ(parse(to_yaml(config)), config) << text;
        } catch (const ConfigError& error) {
            EXPECT_THAT(error.what(), StartsWith("my.yaml:")) << text;
        }
    }
}

TEST(Config, OverridesEqualEditingTheFile)
{
    EXPECT_EQ(parse(kSample, {"second.search=7"}),
              parse(replaced(std::string(kSample), "search: 2", "search: 7")));
    EXPECT_EQ(parse("chain: [wavelet]", {"wavelet.luma=[1, 2]", "wavelet.levels=3", "wavelet.levels=2"}),
              parse("chain: [wavelet: {luma: [1, 2], levels: 2}]"));
    EXPECT_EQ(parse("", {"edge.gain=1", "chain=[edge]", "device=gpu", "source.controls.Gain=2"}),
              parse("{device: gpu, chain: [edge: {gain: 1}], source: {controls: {Gain: 2}}}"));
    EXPECT_EQ(parse("source: {camera: 2, fps: 5}", {"source.path=a #1: b", "source.type=file"}),
              parse("source: {type: file, fps: 5, path: 'a #1: b'}"));
    EXPECT_EQ(parse("source: pattern", {"source.sigma=2"}), parse("source: {type: pattern, sigma: 2}"));
}

TEST(Config, AnAttemptToAddAStageToAPresetIsToldHow)
{
    EXPECT_THAT(error_of("chain: [night, geometry]"),
                AllOf(StartsWith("my.yaml:1:9: "), HasSubstr("ungrain check -c night")));
    EXPECT_THAT(error_of("chain: night", {"geometry.rotate=180"}), HasSubstr("list it under 'chain'"));
}

TEST(Config, ACropOutsideTheFrameIsRefusedWithWhereItWasWritten)
{
    const auto error_at = [](const Config& config) -> std::string {
        try {
            config.chain.output_size({64, 48});
        } catch (const ConfigError& error) {
            return error.what();
        }
        return "no error";
    };
    const Config config = parse("chain:\n- geometry:\n    crop: [0, 0, 80, 40]");
    EXPECT_THAT(error_at(config), StartsWith("my.yaml:3:11: "));
    EXPECT_THAT(error_at(change_config(config, Settings{"geometry.rotate=90"})),
                StartsWith("my.yaml:3:11: "));
    EXPECT_THAT(error_at(parse("chain: [geometry]", {"geometry.crop=[0, 0, 8, 50]"})),
                StartsWith("--set geometry.crop"));
}

TEST(Config, ABadOverrideIsNamed)
{
    const std::array<std::string, 2> cases[] = {
        {"nlmeans.luma", "stage.parameter=value"}, {"nlmean.luma=1", "did you mean 'nlmeans'?"},
        {"edge.gain=1", "no stage called 'edge'"}, {"second.lumma=1", "did you mean 'luma'?"},
        {"second.luma=-1", "from 0 to 255"},       {"second.luma=", "is empty"},
        {"second=1", "name one parameter"},        {"source.sigma=1", "needs type: pattern"},
        {"sinks.path=a", "set the whole list"},    {"wavelet.luma=[1", "invalid YAML"},
        {"chain.luma=1", "give its whole value"},
    };
    for (const auto& [setting, message] : cases)
        EXPECT_THAT(error_of(kSample, {setting}),
                    AllOf(StartsWith("--set " + setting + ": "), HasSubstr(message)));
}

TEST(Config, EveryParameterIsStoredPrintedAndBounded)
{
    for (const StageType* type : stage_types()) {
        for (const ParamSpec& spec : type->table) {
            const std::string chain = fmt::format("chain: [{}]", type->name);
            const auto set = [&](auto value) {
                const char* form = spec.type == ParamType::Rectangle ? "{}.{}=[0, 0, {}, 8]"
                                   : spec.type == ParamType::Size    ? "{}.{}=8x{}"
                                                                     : "{}.{}={}";
                return Settings{fmt::format(fmt::runtime(form), type->name, spec.name, value)};
            };
            SCOPED_TRACE(set("")[0]);
            const auto words = spec.type == ParamType::Flag ? config::Names{"false", "true"} : spec.choices;
            const Config low = parse(chain, words.empty() ? set(spec.min) : set(words.front()));
            const Config high = parse(chain, words.empty() ? set(spec.max) : set(words.back()));
            EXPECT_NE(low, high);
            EXPECT_EQ(parse(to_yaml(low)), low);
            EXPECT_EQ(parse(to_yaml(high)), high);
            EXPECT_THROW(parse(chain, set(spec.min - 1)), ConfigError);
            EXPECT_THROW(parse(chain, set(spec.max + 1)), ConfigError);
        }
    }
}

template <class T>
void expect_every_key_counts(const config::Endpoint<T>& endpoint, const std::string& before,
                             const std::string& after)
{
    const std::map<std::string_view, std::string_view> values = {
        {"size", "64x48"},
        {"fps", "0.5"},
        {"camera", "'null'"},
        {"controls", "{A: [1, 2], B: 'x, y'}"},
        {"loop", "yes"},
        {"sigma", "0"},
        {"card", "/dev/dri/x"},
        {"path", R"("a\"b\\c\n: #é")"},
        {"mode", "8x8"},
        {"rotation", "90"},
        {"connector", "DP-1"},
        {"segment_time", "90s"},
        {"segment_size", "1.5GB"},
        {"max_size", "2 GiB"},
        {"device", "/dev/video3"},
        {"format", "YUY2"},
        {"range", "PC"},
        {"matrix", "709"},
        {"stride", "832"},
        {"chroma_offset", "4096"},
        {"timing", "real_time"},
        {"codec", "h265"},
        {"encoder", "x264"},
        {"bitrate", "2M"},
        {"quality", "30"},
        {"keyframe_interval", "500 ms"},
        {"listen", "9000"},
        {"user", "nvr, password_file: a"},
        {"password_file", "a, user: nvr"},
        {"auth", "none"},
        {"pipeline", "'queue ! fakesink name=\"a, b\"'"},
    };
    const std::map<std::string_view, std::string> needs = {{"file", ", path: a"},
                                                           {"v4l2", ", device: a"},
                                                           {"video", ", path: a.mp4"},
                                                           {"gstreamer", ", pipeline: a"}};
    const std::map<std::string_view, std::string_view> paths = {{"video", R"("a\"b\\c\n: #é.mkv")"},
                                                                {"rtsp", "/a/b"}};
    for (const auto& kind : endpoint.kinds) {
        const std::string_view type = kind.name;
        EXPECT_EQ(kind.initial.index(), &kind - endpoint.kinds.data()) << type;
        for (const auto& key : kind.keys) {
            const auto load = [&](const std::string& keys) {
                return parse(fmt::format("{}{{type: {}{}}}{}", before, type, keys, after));
            };
            const std::string needed = needs.contains(type) ? needs.at(type) : "";
            const auto value =
                key.name == "path" && paths.contains(type) ? paths.at(type) : values.at(key.name);
            const Config changed = load(
                fmt::format("{}, {}: {}", key.initial == config::kRequired ? "" : needed, key.name, value));
            EXPECT_NE(changed, load(needed)) << key.name;
            EXPECT_EQ(parse(to_yaml(changed)), changed);
        }
    }
}

TEST(Config, EveryKeyOfASourceOrSinkIsStoredAndPrinted)
{
    expect_every_key_counts(config::source_endpoint(), "source: ", "");
    expect_every_key_counts(config::sink_endpoint(), "sinks: [", "]");
}

TEST(Config, AFileSinkRefusesANameThatPromisesAnotherFormat)
{
    for (const std::string name : {"a.yuyv", "a.NV21", "a.rgb", "a.mp4", "a.h264"})
        EXPECT_THROW(parse("sinks: [{type: file, path: " + name + "}]"), ConfigError) << name;
    for (const std::string name : {"a.y4m", "a.NV12", "a.yuv420p", "a.fifo", "a"})
        EXPECT_EQ(parse("sinks: [{type: file, path: " + name + "}]").sinks.at(0),
                  SinkConfig(FileSinkConfig{name}));
}

TEST(Config, AFileSinksPathIsRefusedWithItsCauseAlone)
{
    const auto error = [](const std::string& path) {
        return error_of("sinks: [{type: file, path: '" + path + "'}]");
    };
    for (const char* path : {"./", ".", "..", "/", "clips/", "clips/.", "a.y4m/.."})
        EXPECT_THAT(error(path), HasSubstr("not a folder's"));
    for (const char* path : {"rtsp://host/a", "udp://host:1?a=b", "12:00.mp4", "vidéo.mp4"})
        EXPECT_THAT(error(path), HasSubstr(fmt::format("but is '{}'. ", path)));
    for (const char* path : {"./a", "../a.y4m", ".a", "12:00.y4m"})
        EXPECT_EQ(error(path), "no error");
}

/// A live change must give what the same settings give at the start, or fail where they fail.
TEST(Config, ALiveChangeEqualsTheSameOverridesOfTheFile)
{
    const Settings choices = {"wavelet.levels=3",
                              "wavelet.luma=[3, 2, 1]",
                              "wavelet.luma=2 sigma",
                              "second.id=x",
                              "x.search=1",
                              "second.id=nlmeans",
                              "second.id=sinks",
                              "second.enabled=no",
                              "second.luma=999",
                              "second.luma={by_gain: {8: 2, 1: 4}}",
                              "chain=fast",
                              "chain=[]",
                              "chain.a=1",
                              "dct.luma=6",
                              "noise=4",
                              "noise=auto",
                              "noise.gains.2.luma.sigma=2.1",
                              "noise.version=1",
                              "noise.gains.8={luma: {sigma: 3}, chroma: {sigma: 2}}",
                              "source.controls.ExposureTime=5",
                              "source.controls.Gain=[1, 2]",
                              "source.controls=",
                              "source.controls={A: 1}",
                              "source.fps=5",
                              "source.type=libcamera",
                              "source={camera: 2}",
                              "source=pattern",
                              "sinks=[]",
                              "device=gpu",
                              "route=copy",
                              "control.socket=a"};
    const Config running = parse(kSample);
    for (const std::string& first : choices) {
        for (const std::string& second : choices) {
            if (first.substr(0, 2) != second.substr(0, 2) && !first.starts_with("chain") &&
                first != "second.id=x")
                continue; // They do not affect each other.
            const Settings settings{first, second};
            SCOPED_TRACE(testing::PrintToString(settings));
            if (error_of(kSample, settings) == "no error")
                EXPECT_EQ(change_config(running, settings), parse(kSample, settings));
            else
                EXPECT_THROW(change_config(running, settings), ConfigError);
        }
    }
}

TEST(Config, AnyStageCanBeDisabledAndKeepsItsValues)
{
    for (const StageType* type : stage_types()) {
        const Config on = parse(fmt::format("chain: [{}]", type->name));
        const Config off = parse(fmt::format("chain: [{}: {{enabled: false}}]", type->name));
        EXPECT_TRUE(on.chain.stages.at(0).enabled);
        EXPECT_FALSE(off.chain.stages.at(0).enabled);
        EXPECT_EQ(parse(to_yaml(off)), off);
        EXPECT_EQ(change_config(on, Settings{fmt::format("{}.enabled=false", type->name)}), off);
        EXPECT_EQ(change_config(off, Settings{fmt::format("{}.enabled=true", type->name)}), on);
    }
    const Config stored = load_config(UNGRAIN_SOURCE_DIR "/tests/data/configuration-v1/enabled.yaml");
    EXPECT_EQ(stored, parse("chain: [dct: {luma: 6}, edge]", {"dct.enabled=false"}));
    for (const char* value : {"maybe", "", "[false]", "{by_gain: {1: 0}}"})
        EXPECT_THAT(error_of(fmt::format("chain: [dct: {{enabled: {} }}]", value)),
                    testing::HasSubstr("true or false"));
    EXPECT_THAT(error_of("chain: [edge: {enabled: false, gain: 99}]"), testing::HasSubstr("0 to 8"));
}

TEST(Config, ACropOrASizeInAnotherFormIsRefusedWithTheRightOne)
{
    const std::pair<const char*, const char*> cases[] = {
        {"crop: [0, 0, 64]", "[x, y, width, height]"},
        {"crop: 64x48", "[x, y, width, height]"},
        {"crop: [-2, 0, 64, 48]", "the x of crop must be an integer from 0 to 16384, but is '-2'"},
        {"crop: [0, 0, 64, 4.5]", "the height of crop must be an integer from 2"},
        {"size: [64, 48]", "such as 960x540"},
        {"size: 20000x48", "from 2 to 16384, but is '20000x48'"},
        {"rotate: 360", "rotate must be 0, 90, 180 or 270, but is '360'"},
    };
    for (const auto& [pair, message] : cases)
        EXPECT_THAT(error_of(fmt::format("chain: [geometry: {{{}}}]", pair)), HasSubstr(message));
    EXPECT_EQ(parse("chain: [geometry: {crop: [0, 0, 8, 8], size: 4x4}]",
                    {"geometry.crop=none", "geometry.size=None"}),
              parse("chain: [geometry]"));
    EXPECT_THAT(error_of("sinks: [{type: drm, size: 64x48}]"), HasSubstr("'size' needs type: file"));
}

TEST(Config, AFlagIsReadAsUsersTypeItAndRebuildsNothing)
{
    const Config off = parse("chain: [tone]");
    for (const std::string word : {"true", "True", "yes", "on"}) {
        const Config on = parse("chain: [tone: {auto: " + word + "}]");
        EXPECT_TRUE(on.chain.stages.at(0).params.flag("auto")) << word;
        EXPECT_EQ(change_config(off, Settings{"tone.auto=" + word}), on);
        EXPECT_EQ(change_config(on, Settings{"tone.auto=off"}), off);
        EXPECT_THAT(to_yaml(on), HasSubstr("auto: true"));
        EXPECT_TRUE(on.chain.builds_like(off.chain));
    }
    for (const char* value : {"1", "maybe", "", "[true]", "1 sigma", "{by_gain: {1: 0}}"})
        EXPECT_THAT(error_of(fmt::format("chain: [tone: {{auto: {} }}]", value)),
                    HasSubstr("auto must be true or false"));
}

TEST(Config, ShippedFilesLoad)
{
    for (const std::string_view name : config::preset_names()) {
        const Config preset = load_config(std::string(name));
        EXPECT_EQ(preset, load_config(fmt::format("{}/configs/{}.yaml", UNGRAIN_SOURCE_DIR, name)));
        EXPECT_EQ(preset, parse(fmt::format("chain: {}", name)));
        EXPECT_EQ(preset.chain.stages.back().id, "edge");
    }
    EXPECT_TRUE(load_config(UNGRAIN_SOURCE_DIR "/configs/example.yaml").chain ==
                load_config("default").chain);
    for (const char* path : {"defualt", UNGRAIN_SOURCE_DIR, "/dev/zero"})
        EXPECT_THROW(load_config(path), ConfigError) << path;
}

TEST(Config, GeneratedFilesAreCurrent)
{
    EXPECT_TRUE(read_file(UNGRAIN_SOURCE_DIR "/configs/ungrain.schema.json") == config_schema())
        << "Run: " UNGRAIN_BIN_DIR "/ungrain check --schema > configs/ungrain.schema.json";
    EXPECT_TRUE(read_file(UNGRAIN_SOURCE_DIR "/docs/configuration.md") == config_reference())
        << "Run: " UNGRAIN_BIN_DIR "/ungrain check --reference > docs/configuration.md";
}

} // namespace
} // namespace ungrain::test
