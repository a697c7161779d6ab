#include <fmt/core.h>

#include "isp/config/values.h"
#include "tests/settings/config_support.h"
#include "tests/support/scratch.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kProfile = R"(version: 1
gains:
  8:
    luma:
      sigma: [9, 8.5, 7.6, 7, 6.4, 6, 5.7, 0.1]
      bands: [1.6, 1.2, 0.8, 0.4, 2.1, 1.9, 1.7, 1.3]
    chroma: {sigma: 4}
  1.5: {luma: {sigma: 2}, chroma: {sigma: 1}}
)";

/// The value of one parameter, which must also survive printing.
ParamValue read(std::string_view stage, std::string_view name, std::string_view text)
{
    const Config config = parse(fmt::format("chain: [{}: {{{}: {}}}]", stage, name, text));
    EXPECT_EQ(parse(to_yaml(config)), config);
    EXPECT_EQ(parse(fmt::format("chain: [{}]", stage), {fmt::format("{}.{}={}", stage, name, text)}), config);
    return config.chain.stages.at(0).params.get(name);
}

TEST(Amounts, StrengthsMayBeInSigma)
{
    for (const char* text : {"1.2 sigma", "1.2sigma", "12e-1  Sigma"})
        EXPECT_EQ(read("nlmeans", "luma", text), ParamValue(Amount{1.2, true})) << text;
    EXPECT_EQ(read("edge", "threshold", "5000 sigma"), ParamValue(Amount{5000, true}));
    EXPECT_EQ(read("wavelet", "luma", "[2 sigma, 1sigma, 3, {by_gain: {2: 1}}]"),
              ParamValue(std::vector<Amount>{{2, true}, {1, true}, {3}, {1, false, {{2, 1}}}}));
}

TEST(Amounts, DecimalCommasInAListAreRefused)
{
    for (const std::string list : {"[1,5, 2,5]", "[8, 4, 0,5]", "[1,5 sigma, 2,5 sigma]", "[ 0,5 , 2, 1 ]"}) {
        const auto refusal = HasSubstr("would be two numbers; write decimals with a point");
        EXPECT_THAT(error_of("chain: [wavelet: {luma: " + list + "}]"), refusal) << list;
        EXPECT_THAT(error_of("chain: [wavelet]", {"wavelet.luma=" + list}), refusal) << list;
    }
    for (const char* list : {"[8,4,2,1]", "[ 8,4,2,1 ]", "[8, 4, 2, 1]", "[8,4,\n  2,1]", "[8.0,4, 2,1.0]"})
        EXPECT_EQ(read("wavelet", "luma", list), ParamValue(std::vector<Amount>{{8}, {4}, {2}, {1}})) << list;
}

TEST(Amounts, CurvesAreSortedAndStartAtGainOne)
{
    EXPECT_EQ(read("edge", "gain", "{by_gain: {16: 0.1, 1.5: 2, 0.5: 1}}"),
              ParamValue(Amount{1.5, false, {{0.5, 1}, {1.5, 2}, {16, 0.1}}}));
    EXPECT_EQ(read("wavelet", "luma", "{by_gain: {4: 2 sigma, 2: 0 sigma}}"),
              ParamValue(Amount{0, true, {{2, 0}, {4, 2}}}));
}

TEST(Amounts, AMistakeIsExplained)
{
    const std::array<std::string, 2> cases[] = {
        {"luma: 256 sigma", "from 0 to 255"},
        {"luma: sigma", "as in '1.5 sigma'"},
        {"luma: 1,5 sigma", "decimals with a point"},
        {"guide: 1 sigma", "guide cannot be in sigma"},
        {"search: 1 sigma", "search cannot be in sigma"},
        {"guide: {by_gain: {1: 1 sigma}}", "guide cannot be in sigma"},
        {"search: {by_gain: {1: 2}}", "search cannot follow by_gain"},
        {"luma: {1: 2}", "a curve as in {by_gain"},
        {"luma: {}", "a curve as in {by_gain"},
        {"luma: {bygain: {1: 2}}", "did you mean 'by_gain'?"},
        {"luma: {by_gain: {}}", "at least one"},
        {"luma: {by_gain: [1, 2]}", "at least one"},
        {"luma: {by_gain: {0: 2}}", "above 0"},
        {"luma: {by_gain: {inf: 2}}", "above 0"},
        {"luma: {by_gain: {1: 2, 1.0: 3}}", "duplicate gain 1"},
        {"luma: {by_gain: {1: 0,5}}", "decimals with a point"},
        {"luma: {by_gain: {4: 256}}", "luma at gain 4 must be a number from 0 to 255"},
        {"luma: {by_gain: {1: {by_gain: {1: 2}}}}", "is a map"},
        {"luma: {by_gain: {1: 0, 2: 1 sigma}}", "every point"},
    };
    for (const auto& [text, message] : cases)
        EXPECT_THAT(error_of("chain: [nlmeans: {" + text + "}]"),
                    AllOf(StartsWith("my.yaml:1:"), HasSubstr(message)))
            << text;
    EXPECT_THAT(error_of("chain: [color_map: {map: {by_gain: {1: red}}}]"),
                HasSubstr("map cannot follow by_gain"));
}

TEST(Choices, OnAndOffMayBeSpelledAsBooleans)
{
    const auto choose = [](const char* text, const config::Names& choices) {
        return config::read_choice({.kind = config::Node::Kind::Scalar, .text = text}, choices);
    };
    for (const char* text : {"off", "false", "No"})
        EXPECT_EQ(choose(text, {"off", "on"}), 0U) << text;
    for (const char* text : {"on", "True", "yes"})
        EXPECT_EQ(choose(text, {"off", "on"}), 1U) << text;
    EXPECT_THROW(choose("true", {"red", "green"}), ConfigError);
}

TEST(NoiseKey, IsAutoOrANumber)
{
    EXPECT_EQ(parse("noise: auto"), parse(""));
    EXPECT_EQ(parse("noise: 3", {"noise=auto"}), parse(""));
    for (const double sigma : {0.0, 2.5, 255.0}) {
        const Config config = parse("", {fmt::format("noise={}", sigma)});
        EXPECT_TRUE(config.chain.noise == NoiseConfig{.sigma = sigma});
        EXPECT_EQ(parse(to_yaml(config)), config);
    }
}

TEST(NoiseKey, AProfileIsFoundBesideTheConfiguration)
{
    const Scratch scratch;
    const std::string path = scratch.write("my camera.yaml", kProfile);
    const std::string file = scratch.write("c.yaml", "noise: my camera.yaml");
    Config config = load_config(file);
    const auto& profile = config.chain.noise.profile;
    ASSERT_EQ(profile.size(), 2U);
    EXPECT_EQ(config.chain.noise.path, path);
    EXPECT_EQ(profile[0].gain, 1.5);
    EXPECT_THAT(profile[0].noise.luma.sigma, Each(2));
    EXPECT_THAT(profile[0].noise.luma.bands, Each(1));
    EXPECT_THAT(profile[1].noise.luma.sigma, ElementsAre(9, 8.5, 7.6F, 7, 6.4F, 6, 5.7F, 0.1F));
    EXPECT_THAT(profile[1].noise.luma.bands, ElementsAre(1.6F, 1.2F, 0.8F, 0.4F, 2.1F, 1.9F, 1.7F, 1.3F));
    EXPECT_THAT(profile[1].noise.chroma.sigma, Each(4));
    EXPECT_EQ(parse(to_yaml(config)), config);

    // A path on the command line starts where the shell is.
    EXPECT_THROW(load_config(file, Settings{"noise=my camera.yaml"}), ConfigError);
    EXPECT_EQ(load_config(file, Settings{"noise=" + path}), config);

    config.chain.noise.path.clear();
    EXPECT_THAT(to_yaml(config), HasSubstr("version: 1"));
    EXPECT_EQ(parse(to_yaml(config)), config);
}

TEST(NoiseKey, AMistakeIsExplained)
{
    const auto with_luma = [](std::string_view luma) {
        return fmt::format("{{version: 1, gains: {{1: {{chroma: {{sigma: 1}}, luma: {}}}}}}}", luma);
    };
    const std::array<std::string, 2> cases[] = {
        {"256", "from 0 to 255"},
        {"-1", "from 0 to 255"},
        {"", "is empty"},
        {"[1]", "is a list"},
        {"2,5", "decimals with a point"},
        {"atuo", "must be auto, a sigma"},
        {"none.yaml", "none.yaml: No such file"},
        {"{gains: {}}", "needs 'version: 1'"},
        {"{version: 2, other: 1}", "version 2, and this ungrain reads up to 1"},
        {"{version: one}", "version must be an integer"},
        {"{version: 1}", "needs 'gains'"},
        {"{version: 1, gain: {}}", "did you mean 'gains'?"},
        {"{version: 1, gains: {}}", "at least one"},
        {"{version: 1, gains: {4: {luma: {sigma: 1}}}}", "gain 4 needs 'chroma'"},
        {with_luma("3"), "must be a map"},
        {with_luma("{}"), "luma needs 'sigma'"},
        {with_luma("{sigma: 256}"), "from 0 to 255"},
        {with_luma("{sigma: [1, 2]}"), "a list of 8 from dark to bright, but is a list of 2"},
        {with_luma("{sigma: 1, bands: 1}"), "a list of 8"},
        {with_luma("{sigma: 1, bands: [1, 1, 1, 1, 1, 1, 1, -1]}"), "each of bands"},
    };
    for (const auto& [text, message] : cases)
        EXPECT_THAT(error_of("noise: " + text), AllOf(StartsWith("my.yaml:1:"), HasSubstr(message))) << text;

    const Scratch scratch;
    for (const char* text : {"", "version: 2", "[", "- 1"}) {
        const std::string path = scratch.write("p.yaml", text);
        EXPECT_THAT(error_of("noise: " + path), StartsWith(path + ":")) << text;
    }
}

} // namespace
} // namespace ungrain::test
