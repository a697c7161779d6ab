#include <nlohmann/json.hpp>
#include <png.h>

#include "media/pattern/pattern.h"
#include "tests/tools/fixture.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

TEST_F(Tool, AnEmptyChainCopiesThroughFilesAndPipes)
{
    ASSERT_EQ(run("ungrain replay in.y4m -c copy.yaml -o out.y4m"), 0) << err;
    EXPECT_TRUE(scratch.read("out.y4m") == make_clip());
    EXPECT_THAT(out + err, testing::Not(HasSubstr("frame"))) << "progress is for terminals";
    ASSERT_EQ(run("cat in.y4m | ungrain replay - -c copy.yaml --frames 5 -o - | cat"), 0) << err;
    EXPECT_TRUE(out == make_clip(5));
}

TEST_F(Tool, RawFramesGoOutAndComeBack)
{
    ASSERT_EQ(run("ungrain replay in.y4m -c copy.yaml -o a.nv12 &&"
                  "ungrain replay a.nv12 --size 33X19 -c copy.yaml -o b.i420 && mv b.i420 b.raw &&"
                  "ungrain replay b.raw --size 33x19 --format I420 --fps 29.97 -c copy.yaml -o -"),
              0)
        << err;
    EXPECT_THAT(out, StartsWith("YUV4MPEG2 W33 H19 F30000:1001 "));
    EXPECT_TRUE(out.substr(out.find('\n')) == make_clip().substr(kHeader.size() - 1));
    const std::string planar = random_bytes(kFrameBytes, 0).substr(kSize.area());
    EXPECT_EQ(scratch.read("a.nv12").substr(kSize.area(), 3),
              (std::string{planar[0], planar[kSize.half().area()], planar[1]}));
}

TEST_F(Tool, SetReachesTheStage)
{
    ASSERT_EQ(run("ungrain replay --set edge.gain=0 in.y4m -c edge.yaml -o -"), 0) << err;
    EXPECT_TRUE(out == make_clip());
    ASSERT_EQ(run("ungrain replay --set edge.gain=1 in.y4m -c edge.yaml -o -"), 0) << err;
    EXPECT_EQ(out.size(), make_clip().size());
    EXPECT_FALSE(out == make_clip());
}

TEST_F(Tool, GainPicksThePlaceOnACurve)
{
    const std::string replay = "ungrain replay in.y4m -c edge.yaml -o - --set ";
    const std::string curve = "'edge.gain={by_gain: {1: 1, 5: 0}}'";
    ASSERT_EQ(run(replay + "edge.gain=1"), 0) << err;
    EXPECT_THAT(err, testing::Not(HasSubstr("gain 1")));
    const std::string at_one = out;
    ASSERT_EQ(run(replay + curve), 0) << err;
    EXPECT_TRUE(out == at_one);
    EXPECT_THAT(err, HasSubstr("read at gain 1"));
    EXPECT_EQ(err.find("gain 1"), err.rfind("gain 1"));

    ASSERT_EQ(run(replay + "edge.gain=0.5"), 0) << err;
    const std::string at_three = out;
    ASSERT_EQ(run(replay + curve + " --gain 3"), 0) << err;
    EXPECT_TRUE(out == at_three);
    EXPECT_THAT(err, testing::Not(HasSubstr("gain 1")));
}

TEST_F(Tool, PatternWritesTheScene)
{
    const Pattern scene(kSize);
    const auto frames = [&](PixelFormat format, double sigma, const std::string& marker) {
        std::string clip;
        std::vector<uint8_t> frame(kFrameBytes);
        for (int number = 0; number < 3; ++number) {
            scene.render(number, sigma, Layout::packed(format, kSize), frame);
            clip.append(marker).append(frame.begin(), frame.end());
        }
        return clip;
    };
    ASSERT_EQ(run("ungrain pattern --size 33x19 --frames 3 -o -"), 0) << err;
    EXPECT_THAT(out, StartsWith("YUV4MPEG2 W33 H19 F30:1 "));
    EXPECT_TRUE(out.substr(out.find('\n') + 1) == frames(PixelFormat::I420, 8, "FRAME\n"));
    ASSERT_EQ(run("ungrain pattern --size 33x19 --frames 3 --sigma 0 -o clean.nv12"), 0) << err;
    EXPECT_TRUE(scratch.read("clean.nv12") == frames(PixelFormat::Nv12, 0, ""));
}

TEST_F(Tool, SideBySideHasTheInputLeftAndTheResultRight)
{
    ASSERT_EQ(run("ungrain replay in.y4m -c copy.yaml --frames 1 -o before.nv12 &&"
                  "ungrain replay in.y4m -c edge.yaml --frames 1 -o after.nv12 &&"
                  "ungrain replay in.y4m -c edge.yaml --frames 1 --side-by-side -o both.nv12"),
              0)
        << err;
    const std::string before = scratch.read("before.nv12");
    const std::string after = scratch.read("after.nv12");
    std::string expected;
    for (size_t at = 0; at < kSize.area(); at += 33)
        expected += before.substr(at, 33) + '\0' + after.substr(at, 33);
    for (size_t at = kSize.area(); at < kFrameBytes; at += 34)
        expected += before.substr(at, 34) + after.substr(at, 34);
    EXPECT_TRUE(scratch.read("both.nv12") == expected);
}

TEST_F(Tool, PngsAreNumberedAndFollowTheClipsColours)
{
    // The codes of pure red, and of mid-grey.
    const std::array<std::string, 3> clips[] = {
        {"", "\x51\x51\x51\x51\x5a\xf0", "\x7e\x7e\x7e\x7e\x80\x80"},
        {" XCOLORRANGE=FULL", "\x4c\x4c\x4c\x4c\x55\xff", "\x80\x80\x80\x80\x80\x80"},
        {" XMATRIX=BT709", "\x3f\x3f\x3f\x3f\x66\xf0", "\x7e\x7e\x7e\x7e\x80\x80"},
    };
    for (const auto& [tag, red, grey] : clips) {
        scratch.write("in.y4m", "YUV4MPEG2 W2 H2" + tag + "\nFRAME\n" + red + "FRAME\n" + grey);
        ASSERT_EQ(run("ungrain replay in.y4m -c copy.yaml -o 'at 5%-%03d.png'"), 0) << err;
        const auto expect_color = [&](const std::string& name, std::array<int, 3> color) {
            png_image image{.version = PNG_IMAGE_VERSION};
            uint8_t pixels[12];
            ASSERT_TRUE(png_image_begin_read_from_file(&image, scratch.path(name).c_str())) << name;
            ASSERT_EQ(PNG_IMAGE_SIZE(image), sizeof pixels);
            ASSERT_TRUE(png_image_finish_read(&image, nullptr, pixels, 0, nullptr));
            for (size_t i = 0; i < sizeof pixels; ++i)
                EXPECT_NEAR(pixels[i], color[i % 3], 1) << name;
        };
        SCOPED_TRACE(tag);
        expect_color("at 5%-001.png", {255, 0, 0});
        expect_color("at 5%-002.png", {128, 128, 128});
    }
}

TEST_F(Tool, ACutOrDamagedClipKeepsItsWholeFrames)
{
    scratch.write("in.y4m", make_clip(3).substr(0, make_clip(2).size() + 100));
    EXPECT_EQ(run("ungrain replay in.y4m -c copy.yaml -o -"), 0);
    EXPECT_TRUE(out == make_clip(2));
    EXPECT_THAT(err, HasSubstr("warning: in.y4m is cut off 100 bytes into frame 3"));

    scratch.write("in.y4m", make_clip(2) + "something else");
    EXPECT_EQ(run("ungrain replay in.y4m -c copy.yaml -o -"), 1);
    EXPECT_TRUE(out == make_clip(2));
    EXPECT_THAT(err, HasSubstr("damaged"));
}

TEST_F(Tool, AFileThatCannotGrowEndsOnAWholeFrame)
{
    // The limit is in blocks of 512 bytes, and leaves room for the driver's own files.
    const std::string header = "YUV4MPEG2 W2048 H2048 F25:1 Ip C420jpeg XCOLORRANGE=FULL\n";
    const std::string frame = "FRAME\n" + std::string(6 << 20, 'x');
    scratch.write("in.y4m", header + frame + frame);
    EXPECT_EQ(run("ulimit -f 20480 && ungrain replay in.y4m -c copy.yaml -o out.y4m"), 1);
    EXPECT_THAT(err, HasSubstr("cannot write out.y4m"));
    EXPECT_TRUE(scratch.read("out.y4m") == header + frame);
}

TEST_F(Tool, TheInputIsNeverOverwritten)
{
    ASSERT_EQ(run("ln -s in.y4m soft.y4m && ln in.y4m hard.nv12 && ln -s in.y4m 2.png"), 0);
    for (const std::string arguments : {"in.y4m -o ./in.y4m", "in.y4m -o soft.y4m", "soft.y4m -o hard.nv12",
                                        "in.y4m -o %d.png", "- -o in.y4m <in.y4m", "in.y4m -o - >>in.y4m"}) {
        EXPECT_EQ(run("ungrain replay -c copy.yaml " + arguments), 64) << arguments;
        EXPECT_THAT(err, HasSubstr("same file"));
        EXPECT_TRUE(scratch.read("in.y4m") == make_clip());
    }
}

TEST_F(Tool, AClosedPipeEndsItCleanlyThoughTheInputStaysOpen)
{
    // The shell holds both ends of the input, and the only reader of the output has gone.
    EXPECT_EQ(run("mkfifo from to && exec 3<>from 4<>to 5>to 4<&- && head -c 2000 in.y4m >&3 &&"
                  "ungrain replay from -c copy.yaml -o - >&5"),
              0);
    EXPECT_THAT(err, testing::Not(HasSubstr("ungrain:")));
}

TEST_F(Tool, FailuresHaveTheirStatusAndNameTheCause)
{
    scratch.write("bad.yaml", "chain:\n  - edge: {gian: 1}\n");
    scratch.write("short.y4m", kHeader + "FRAME\nabc");
    scratch.write("in.nv12", "raw");
    scratch.write("day.jsonl", "");
    const std::tuple<std::string, int, std::string> cases[] = {
        {"", 64, "name a command"},
        {"repaly", 64, "unknown command 'repaly'. Choose replay, tune, "},
        {"repaly in.y4m -o out.y4m", 64, "unknown command 'repaly'"},
        {"--verbose", 64, "'--verbose'. Choose --help or --version.\nSee 'ungrain --help'"},
        {"probe --jsno", 64, "'--jsno'. Choose --help or --json.\nSee 'ungrain probe --help'"},
        {"help replay", 64, "unknown command 'help'"},
        {"replay --preset fast in.y4m -o out.y4m", 64, "unknown option '--preset'"},
        {"replay in.y4m -o out.y4m --set dct.luma=1.4 sigma", 64, "'sigma' is one argument too many"},
        {"check --set sigma", 78, "quote a value that has a space"},
        {"check --set sinks.path=a.y4m", 78, "'sinks=[{type: file, path: out.y4m}]'"},
        {"replay day -o out.y4m", 1, "for the recording, name day.jsonl"},
        {"replay in.y4m", 64, "--output"},
        {"replay in.y4m -o out.y4m --frames 0", 64, "--frames"},
        {"replay in.y4m -o out.y4m --fps nan", 64, "--fps"},
        {"replay in.y4m -o out.y4m --schedule none", 64, "gpu"},
        {"replay in.y4m -o out.y4m --gain 0", 64, "--gain"},
        {"replay in.y4m -o out.y4m --gain nan", 64, "--gain"},
        {"bench --gain=-1", 64, "above 0, not '-1'"},
        {"autotune in.y4m -o out.yaml --budget-ms inf", 64, "above 0, not 'inf'"},
        {"pattern", 64, "--output"},
        {"pattern -o out.y4m --sigma 65", 64, "from 0 to 64"},
        {"pattern -o out.y4m --sigma nan", 64, "from 0 to 64"},
        {"pattern -o out.y4m --size 1x1", 64, "--size"},
        {"pattern -o out.png", 64, "%04d"},
        {"compare - -", 64, "only one"},
        {"compare in.y4m in.nv12", 64, "--size"},
        {"compare in.y4m in.y4m --size 8x8", 64, "contradicts '--size 8x8'"},
        {"compare in.y4m short.y4m", 1, "short.y4m holds no whole frame"},
        {"compare in.y4m bad.yaml --size 4x4", 1, "in.y4m is 33x19 but bad.yaml is 4x4"},
        {"replay in.y4m -o out.mp4", 64, "colorspace=smpte170m out.mp4"},
        {"replay in.y4m -o out.png", 64, "%04d"},
        {"replay in.y4m -o out.yuyv", 64, "cannot write the format of out.yuyv"},
        {"replay in.y4m -o out.y4m --stride 65537", 64, "65536, not '65537'"},
        {"replay in.y4m -o out.y4m --stride=-64", 64, "not '-64'"},
        {"replay in.y4m -o out.y4m --chroma-offset 0x100", 64, "not '0x100'"},
        {"replay in.y4m -o out.y4m --range wide", 64, "limited"},
        {"replay in.y4m -o out.y4m --matrix bt2020", 64, "bt709"},
        {"bench --stride 64", 64, "--input"},
        {"replay in.nv12 -o out.y4m", 64, "--size"},
        {"replay in.nv12 --size 1080p -o out.y4m", 64, "1920x1080"},
        {"replay in.raw --size 8x8 --format p010 -o out.y4m", 64, "one of nv12, i420"},
        {"replay in.y4m -c bad.yaml -o out.y4m", 78, "bad.yaml:2:12"},
        {"check bad.yaml", 78, "did you mean 'gain'?"},
        {"check missing.yaml", 78, "fast, default, quality, best, night or classic"},
        {"bench --set edge.gain=9", 78, "from 0 to 8"},
        {"check >/dev/full", 1, "No space left"},
        {"replay missing.y4m -o out.y4m", 1, "cannot open missing.y4m"},
        {"replay - -o out.y4m <&-", 1, "cannot read standard input"},
        {"replay in.y4m -c copy.yaml -o - >&-", 1, "standard output: Bad file descriptor"},
        {"replay short.y4m -o out.y4m", 1, "no whole frame"},
        {"replay in.y4m -c copy.yaml -o missing/out.y4m", 1, "cannot write missing/out.y4m"},
        {"replay in.y4m -c copy.yaml -o /dev/full", 1, "No space left"},
    };
    for (const auto& [arguments, status, message] : cases) {
        EXPECT_EQ(run("ungrain " + arguments), status) << arguments;
        EXPECT_THAT(err, HasSubstr(message)) << arguments;
        EXPECT_FALSE(std::filesystem::exists(scratch.path("out.y4m"))) << arguments;
    }
}

TEST_F(Tool, EveryHelpHasAnExample)
{
    for (const std::string command :
         {"", "replay", "tune", "autotune", "compare", "calibrate", "pattern", "check", "probe", "bench"}) {
        EXPECT_EQ(run("ungrain " + command + " --help"), 0);
        EXPECT_THAT(out, AllOf(HasSubstr("Example"), HasSubstr("  ungrain " + command)));
    }
}

TEST_F(Tool, CheckPrintsWhatLoadsBackEqual)
{
    ASSERT_EQ(run("ungrain check quality --set edge.gain=0.75 >full.yaml && ungrain check -c full.yaml"), 0)
        << err;
    EXPECT_EQ(out, scratch.read("full.yaml"));
    EXPECT_THAT(out, AllOf(HasSubstr("gain: 0.75"), HasSubstr("tolerance: 1"), HasSubstr("type: drm")));
}

TEST_F(Tool, BenchReportsEachStage)
{
    ASSERT_EQ(run("ungrain bench -c edge.yaml --size 64x48 --frames 2 --json"), 0) << err;
    const auto report = nlohmann::json::parse(out);
    EXPECT_EQ(report.at("width"), 64);
    EXPECT_EQ(report.at("frames"), 2);
    for (const char* key : {"ms_per_frame", "latency_ms", "copy_ms"})
        EXPECT_GT(report.at(key).get<double>(), 0) << key;
    const auto& edge = report.at("stages").at(0);
    EXPECT_EQ(edge.at("id"), "edge");
    EXPECT_GT(edge.at("time_ms").get<double>(), 0);
    EXPECT_EQ(edge.at("launches"), 1);
    EXPECT_EQ(edge.at("bytes_per_pixel"), 2);
    EXPECT_EQ(report.at("launches"), 2) << "the edge, and the copy of chroma";
    EXPECT_EQ(report.at("bytes_per_pixel"), 3);

    ASSERT_EQ(run("echo 'chain: [edge, edge: {id: again}]' >two.yaml && "
                  "ungrain bench -c two.yaml --size 64x48 --frames 1 --json"),
              0)
        << err;
    EXPECT_GE(nlohmann::json::parse(out).at("device_bytes").get<int>() - report.at("device_bytes").get<int>(),
              64 * 48)
        << "the frame between the two";

    ASSERT_EQ(run("ungrain bench -c copy.yaml --input in.y4m --frames 1 --schedule mobile"), 0) << err;
    EXPECT_THAT(out, AllOf(StartsWith("33x19"), HasSubstr("schedule mobile"), HasSubstr("\ncopy ")));
}

TEST_F(Tool, BenchTimesACurveAtTheGivenGain)
{
    const std::string bench =
        "ungrain bench -c edge.yaml --size 64x48 --frames 1 --json --set 'edge.gain={by_gain: {1: 1, 5: 0}}'";
    ASSERT_EQ(run(bench), 0) << err;
    EXPECT_THAT(err, HasSubstr("read at gain 1"));
    auto report = nlohmann::json::parse(out);
    EXPECT_TRUE(report.at("gain").is_null());
    EXPECT_EQ(report.at("stages").at(0).at("launches"), 1);

    ASSERT_EQ(run(bench + " --gain 5"), 0) << err;
    EXPECT_THAT(err, testing::Not(HasSubstr("gain 1")));
    report = nlohmann::json::parse(out);
    EXPECT_EQ(report.at("gain"), 5);
    EXPECT_EQ(report.at("stages").at(0).at("launches"), 0) << "the edge is off there";
}

TEST_F(Tool, ProbeAsksTheDaemonAndManagesWithoutIt)
{
    // A copy of the tool has no real daemon beside it.
    ASSERT_EQ(
        run("mkdir alone elsewhere && cp \"$(command -v ungrain)\" alone && PATH=alone alone/ungrain probe"),
        0);
    EXPECT_THAT(out, AllOf(HasSubstr("compute units"), HasSubstr("on PATH. Install the package ungrain;")));

    scratch.write("elsewhere/ungraind", R"(#!/bin/sh
echo '{"cameras": [{"id": "usb-1", "model": "Cam", "formats": [{"format": "NV12", "sizes": ["640x480"]}]}],
       "v4l2_nodes": [{"device": "/dev/video9", "name": "path", "driver": "isp",
                       "formats": [{"format": "NV16", "sizes": ["8x8"]}]}],
       "displays": [{"card": "/dev/dri/card0", "driver": "vkms", "connector": "Virtual-1", "connected": true,
                     "modes": ["1024x768@60"], "nv12": true}]}')");
    ASSERT_EQ(run("chmod +x elsewhere/ungraind && PATH=elsewhere alone/ungrain probe"), 0) << err;
    EXPECT_THAT(out, AllOf(HasSubstr("1: Cam (usb-1)\n    NV12: 640x480"), HasSubstr("modes: 1024x768@60"),
                           HasSubstr("/dev/video9: path (isp)\n    NV16: 8x8")));

    ASSERT_EQ(run("mv elsewhere/ungraind alone && alone/ungrain probe --json"), 0) << err;
    const auto report = nlohmann::json::parse(out);
    EXPECT_EQ(report.at("cameras").at(0).at("model"), "Cam");
    EXPECT_FALSE(report.at("devices").empty());

    scratch.write("alone/ungraind", "#!/bin/sh\nexit 1");
    ASSERT_EQ(run("alone/ungrain probe"), 0);
    EXPECT_THAT(out, HasSubstr("--probe' failed"));
}

} // namespace
} // namespace ungrain::test
