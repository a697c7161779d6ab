#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "media/recording/writer.h"
#include "settings/config.h"
#include "tests/tools/bursts.h"
#include "tests/tools/fixture.h"

namespace ungrain::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::Each;
using testing::EndsWith;
using testing::FloatNear;
using testing::HasSubstr;
using testing::StartsWith;

std::vector<NoiseConfig::Point> load_profile(const std::string& path)
{
    return parse_config("noise: " + path, "test").chain.noise.profile;
}

class Calibrate : public Tool {
protected:
    Calibrate()
    {
        write_clip("low.y4m", shot_with(2).take());
        write_clip("high.y4m", shot_with(6).take());
    }

    void write_clip(const std::string& name, const std::vector<Bytes>& frames)
    {
        std::string clip = "YUV4MPEG2 W128 H96 F30:1\n";
        for (const Bytes& frame : frames)
            clip.append("FRAME\n").append(frame.begin(), frame.end());
        scratch.write(name, clip);
    }

    /// Eight frames at each gain, with as much sigma. Their chroma is even, so I420 passes for NV12.
    void record(const std::string& name, std::initializer_list<double> gains)
    {
        recording::Writer writer(scratch.path(name), {});
        writer.write(recording::Header{{Layout::packed(PixelFormat::Nv12, kBurstSize)}});
        writer.write(recording::ChainState{"chain: []"});
        unsigned number = 0;
        for (const double gain : gains)
            for (const Bytes& frame : shot_with(gain, number).take()) {
                writer.write({number, number, gain}, frame);
                ++number;
            }
        writer.finish("complete");
    }

    /// The name of a configuration with these keys, for the device under test.
    std::string config_with(const std::string& keys) const
    {
        const std::string copy = scratch.read("copy.yaml");
        scratch.write("c.yaml", copy.substr(0, copy.find("chain:")) + keys);
        return "c.yaml";
    }

    /// Each gain of p.yaml, with its luma sigma in mid-grey.
    std::string summary() const
    {
        std::string text;
        for (const auto& [gain, noise] : load_profile(scratch.path("p.yaml")))
            text += fmt::format("{}:{:.0f} ", gain, noise.luma.sigma[3]);
        return text;
    }
};

TEST_F(Calibrate, WritesAProfileAPlotAndATable)
{
    ASSERT_EQ(run("ungrain calibrate high.y4m --gain 16 low.y4m --gain 1.5 -o p.yaml"), 0) << err;
    EXPECT_EQ(summary(), "1.5:2 16:6 ");
    EXPECT_THAT(scratch.read("p.svg"), AllOf(StartsWith("<svg "), HasSubstr(">gain 1.5<"),
                                             HasSubstr(">gain 16<"), EndsWith("</svg>\n")));
    EXPECT_THAT(out, AllOf(HasSubstr("luma"), HasSubstr("* filled in")));
    EXPECT_EQ(parse_config(out.substr(out.rfind("noise: ")), "printed").chain.noise.profile.size(), 2U);

    ASSERT_EQ(run("ungrain calibrate high.y4m low.y4m --gain 1 --gain 2 -o p.yaml --plot other.svg"), 0)
        << err;
    EXPECT_THAT(err, HasSubstr("gain 2 has less noise than gain 1"));
    EXPECT_THAT(scratch.read("other.svg"), HasSubstr(">gain 2<"));
}

TEST_F(Calibrate, TakesGainsFromRecordings)
{
    record("steps", {2, 8});
    record("again", {8.125});
    ASSERT_EQ(run("ungrain calibrate steps.jsonl high.y4m again.nv12 --gain 5 -o p.yaml --json"), 0) << err;
    EXPECT_EQ(summary(), "2:2 5:6 8:8 ");
    EXPECT_THAT(err, HasSubstr("left out while it settled: 4"));
    EXPECT_EQ(json::parse(out)["gains"][2]["frames"], 13);
}

TEST_F(Calibrate, ItsJsonEqualsTheProfile)
{
    write_clip("\xFF\".y4m", shot_with(4).take());
    ASSERT_EQ(run("ungrain calibrate '\xFF\".y4m' -o p.yaml --json"), 0) << err;
    const json report = json::parse(out);
    const FrameNoise noise = load_profile(scratch.path("p.yaml")).at(0).noise;
    using Eight = std::array<float, 8>;
    EXPECT_EQ(report["gains"][0]["luma"]["sigma"].get<Eight>(), noise.luma.sigma);
    EXPECT_EQ(report["gains"][0]["chroma"]["bands"].get<Eight>(), noise.chroma.bands);
    EXPECT_EQ(report["plot"], "p.svg");
    EXPECT_THAT(report["warnings"][0].get<std::string>(), HasSubstr("\".y4m states no gain"));
}

TEST_F(Calibrate, TakesPipesAndOtherFormats)
{
    ASSERT_EQ(run("cat low.y4m | ungrain calibrate - -o p.yaml"), 0) << err;
    const PlaneNoise luma = load_profile(scratch.path("p.yaml")).at(0).noise.luma;

    std::string grey;
    for (const Bytes& frame : shot_with(2).take())
        grey.append(reinterpret_cast<const char*>(frame.data()), kBurstSize.area());
    scratch.write("dump.raw", grey);
    ASSERT_EQ(run("ungrain calibrate dump.raw --size 128x96 --format grey --range limited -o p.yaml"), 0)
        << err;
    const FrameNoise noise = load_profile(scratch.path("p.yaml")).at(0).noise;
    EXPECT_EQ(noise.luma, luma);
    EXPECT_EQ(noise.chroma, PlaneNoise{});
}

TEST_F(Calibrate, AMistakeIsExplainedAndLosesNothing)
{
    record("r", {2});
    write_clip("short.y4m", Shot{.frames = 3}.take());
    write_clip("same.y4m", shot_with(0).take());
    write_clip("empty.y4m", {});
    write_clip("filtered.y4m", Shot{.memory = 0.8}.take());
    scratch.write("tiny.y4m", "YUV4MPEG2 W8 H8\nFRAME\n" + random_bytes(96, 0));
    scratch.write("p.yaml", "gains: old");
    ASSERT_EQ(run("ln -s low.y4m link.svg"), 0);
    const std::string clip = scratch.read("low.y4m");
    const std::tuple<const char*, int, const char*> cases[] = {
        {"low.y4m high.y4m -o p.yaml", 64, "low.y4m, high.y4m; that takes 2, not 0"},
        {"low.y4m r.jsonl --gain 1 --gain 2 -o p.yaml", 64, "that takes 1, not 2"},
        {"r.jsonl --gain 1 -o p.yaml", 64, "leave out --gain"},
        {"low.y4m --gain 0 -o p.yaml", 64, "--gain must be"},
        {"low.y4m --gain nan -o p.yaml", 64, "--gain"},
        {"low.y4m --size 64x64 -o p.yaml", 64, "low.y4m"},
        {"- - -o p.yaml", 64, "only one"},
        {"low.y4m -o low.y4m", 64, "destroy the input"},
        {"low.y4m -o link.yaml", 64, "destroy the input"},
        {"r.jsonl -o p.yaml --plot r.nv12", 64, "destroy the input"},
        {"low.y4m -o high.y4m --plot p.svg", 64, "is no noise profile"},
        {"low.y4m -o p.svg", 64, "both be"},
        {"low.y4m -o p.yaml --plot ./p.yaml", 64, "both be"},
        {"low.y4m -o -", 64, "a file's name"},
        {"low.y4m -o p.yaml --plot none/p.svg", 1, "no folder"},
        {"none.y4m -o p.yaml", 1, "No such file"},
        {"tiny.y4m -o p.yaml", 1, "at least 16x16"},
        {"empty.y4m -o p.yaml", 1, "no whole frame"},
        {"short.y4m -o p.yaml", 1, "too few frames"},
        {"same.y4m -o p.yaml", 1, "no noise"},
        {"r.jsonl filtered.y4m --gain 4 -o p.yaml", 1, "filtered.y4m: the noise persists"},
    };
    for (const auto& [arguments, status, message] : cases) {
        EXPECT_EQ(run(fmt::format("ungrain calibrate {}", arguments)), status) << arguments;
        EXPECT_THAT(err, HasSubstr(message)) << arguments;
    }
    EXPECT_EQ(scratch.read("p.yaml"), "gains: old");
    EXPECT_EQ(scratch.read("low.y4m"), clip);
    EXPECT_FALSE(std::filesystem::exists(scratch.path("p.svg")));
}

TEST_F(Calibrate, TheChainDenoisesAsWellWithTheProfileAsByMeasuring)
{
    ASSERT_EQ(run("ungrain pattern --size 320x180 --frames 12 -o noisy.y4m &&"
                  "ungrain pattern --size 320x180 --frames 12 --sigma 0 -o clean.y4m &&"
                  "ungrain calibrate noisy.y4m -o p.yaml"),
              0)
        << err;
    const auto scores = [&](const std::string& noise) {
        const std::string config = config_with("chain: [dct]\nnoise: " + noise);
        EXPECT_EQ(run("ungrain replay noisy.y4m -c " + config + " -o - | ungrain compare - clean.y4m --json"),
                  0)
            << err;
        return json::parse(out)["overall"];
    };
    const json profile = scores("p.yaml");
    const json automatic = scores("auto");
    const json too_low = scores("2");
    for (const char* plane : {"y", "u", "v"}) {
        const double psnr = profile[plane]["psnr_db"];
        EXPECT_GT(psnr, automatic[plane]["psnr_db"].get<double>() - 0.15) << plane;
        EXPECT_GT(psnr, too_low[plane]["psnr_db"].get<double>() + 1) << plane;
    }
}

TEST_F(Calibrate, RefusesWhatTheChainHasDenoised)
{
    EXPECT_EQ(run("ungrain pattern --size 320x180 --frames 16 -o noisy.y4m &&"
                  "ungrain replay noisy.y4m -c " +
                  config_with("chain: [temporal]") + " -o - | ungrain calibrate - -o p.yaml"),
              1);
    EXPECT_THAT(err, HasSubstr("already denoised in time"));
}

/// It was made from `ungrain pattern` with sigma 3 and 8. Never regenerate it: users have such files.
TEST(Profile, Version1StillLoads)
{
    const auto profile = load_profile(UNGRAIN_SOURCE_DIR "/tests/data/noise-profile-v1.yaml");
    ASSERT_EQ(profile.size(), 2U);
    EXPECT_EQ(profile[0].gain, 1);
    EXPECT_EQ(profile[1].gain, 8);
    EXPECT_NEAR(profile[1].noise.luma.sigma[4], 8, 0.4);
    EXPECT_THAT(profile[1].noise.chroma.sigma, Each(FloatNear(3.9F, 0.4F)));
    EXPECT_GT(profile[1].noise.chroma.bands[4], 1.5);
}

} // namespace
} // namespace ungrain::test
