// Clips as other programs leave them.

#include <fmt/core.h>

#include "isp/stage.h"
#include "tests/media/clips.h"
#include "tests/tools/fixture.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using Layouts = Tool;

constexpr const char* kIdentical = "overall     inf     inf     inf     inf";

/// Its chroma is the same in both rows of a pair, so every sampling holds the same picture.
int scene(int frame, int component, int x, int y)
{
    return drifting_shapes(frame, component, x, component == 0 ? y : y / 2 * 2);
}

TEST_F(Layouts, EveryYuvLayoutGivesTheSameClip)
{
    const std::string expected = paint(Layout::packed(PixelFormat::I420, kSize), 2, scene);
    scratch.write("expected.i420", expected);
    scratch.write("expected.y4m", kHeader + "FRAME\n" + expected.substr(0, kFrameBytes) + "FRAME\n" +
                                      expected.substr(kFrameBytes));
    for (const FormatInfo& info : pixel_formats()) {
        if (info.sampling == Sampling::Rgb || info.sampling == Sampling::Mono)
            continue;
        const size_t offset = info.planes > 1 ? 80 * 32 : 0;
        scratch.write("in.raw", paint(Layout::padded(info.format, kSize, 80, offset), 2, scene));
        const std::string input =
            fmt::format("in.raw --size 33x19 --format {} --stride 80{}", to_string(info.format),
                        offset != 0 ? " --chroma-offset 2560" : "");
        ASSERT_EQ(run("ungrain replay -c copy.yaml -o out.i420 " + input), 0) << err;
        EXPECT_TRUE(scratch.read("out.i420") == expected) << input;
        ASSERT_EQ(run("ungrain compare expected.y4m " + input), 0) << err;
        EXPECT_THAT(out, HasSubstr(kIdentical)) << input;
    }
    scratch.write("in.raw", paint(Layout::packed(PixelFormat::Uyvy, kSize), 2, scene));
    ASSERT_EQ(run("ungrain compare expected.i420 in.raw --size 33x19 --format UYVY422"), 0) << err;
    EXPECT_THAT(out, HasSubstr(kIdentical));
    ASSERT_EQ(run("ungrain bench -c copy.yaml --frames 1 --input in.raw --size 33x19 --format uyvy"), 0)
        << err;
    EXPECT_THAT(out, StartsWith("33x19"));
}

TEST_F(Layouts, WhatFfmpegWritesIsReadAsItMeansIt)
{
    if (run("command -v ffmpeg") != 0)
        GTEST_SKIP() << "ffmpeg is not installed";
    // Bands of orange and teal, away from whose border no filter makes a difference.
    const Size size{34, 32};
    const int bands[2][3] = {{150, 70, 180}, {100, 150, 80}};
    scratch.write("in.i420", paint(Layout::packed(PixelFormat::I420, size), 2,
                                   [&](int, int component, int, int y) { return bands[y / 16][component]; }));
    std::vector<std::string> names{"yuv420p.y4m", "yuv422p.y4m", "gray.y4m"};
    for (const char* format : {"nv12", "nv21", "yuv420p", "yuv422p", "yuyv422", "yvyu422", "uyvy422", "gray",
                               "rgb24", "bgr24", "rgb0", "bgra"})
        names.push_back(fmt::format("{0}.{0}", format));
    std::string command = "ffmpeg -f rawvideo -s 34x32 -pix_fmt yuv420p -i in.i420 -filter_threads 1";
    for (const std::string& name : names)
        command += fmt::format(" -sws_flags accurate_rnd+full_chroma_int -pix_fmt {} -f {} {}",
                               name.substr(0, name.find('.')),
                               name.ends_with(".y4m") ? "yuv4mpegpipe" : "rawvideo", name);
    ASSERT_EQ(run(command), 0) << err;

    for (const std::string& name : names) {
        ASSERT_EQ(run("ungrain replay --size 34x32 -c copy.yaml -o out.nv12 " + name), 0) << err;
        EXPECT_THAT(err, testing::Not(HasSubstr("warning"))) << name;
        std::string clip = scratch.read("out.nv12");
        ASSERT_EQ(clip.size(), 3 * size.area()) << name;
        const auto last = bytes(clip).last(clip.size() / 2);
        const bool grey = name.starts_with("gray"); // FFmpeg's is in full range.
        for (const int y : {0, 31}) {
            const int* band = bands[y / 16];
            EXPECT_NEAR(last[y * 34 + 33], grey ? (band[0] - 16) * 255.0 / 219 : band[0], 1) << name;
            for (const int c : {0, 1})
                EXPECT_NEAR(last[size.area() + y / 2 * 34 + 32 + c], grey ? 128 : band[1 + c], 1) << name;
        }
    }
}

TEST_F(Layouts, RangeAndMatrixTagTheOutputAndCodeRgb)
{
    ASSERT_EQ(run("ungrain replay in.y4m -c copy.yaml --range TV --matrix BT.709 -o -"), 0) << err;
    EXPECT_THAT(out, StartsWith("YUV4MPEG2 W33 H19 F25:1 Ip C420mpeg2 XCOLORRANGE=LIMITED XMATRIX=BT709\n"));
    EXPECT_TRUE(out.ends_with(make_clip().substr(kHeader.size())));

    scratch.write("red.rgb", paint(Layout::packed(PixelFormat::Rgb24, {2, 2}), 1,
                                   [](int, int component, int, int) { return component == 0 ? 255 : 0; }));
    const std::pair<std::string, std::string> codings[] = {
        {"", "\x51\x5a\xf0"}, {"--range pc --matrix 601", "\x4c\x55\xff"}, {"--matrix 709", "\x3f\x66\xf0"}};
    for (const auto& [flags, codes] : codings) {
        ASSERT_EQ(run("ungrain replay red.rgb --size 2x2 -c copy.yaml -o red.y4m " + flags), 0) << err;
        EXPECT_TRUE(scratch.read("red.y4m").ends_with(codes)) << flags;
        ASSERT_EQ(run("ungrain compare red.rgb red.y4m --size 2x2"), 0) << err;
        EXPECT_THAT(out, HasSubstr(kIdentical)) << flags;
    }
}

TEST_F(Layouts, FlagsMayAgreeWithAHeaderButNotContradictIt)
{
    for (const std::string input : {"in.y4m", "- <in.y4m"}) {
        const std::string replay = "ungrain replay -c copy.yaml -o - " + input;
        ASSERT_EQ(run(replay + " --size 33x19 --format yuv420p --stride 33 --chroma-offset 627"), 0) << err;
        EXPECT_TRUE(out == make_clip());
        for (const std::string flag :
             {"--size 34x19", "--format nv12", "--stride 64", "--chroma-offset 660"}) {
            EXPECT_EQ(run(replay + " " + flag), 64) << flag;
            EXPECT_THAT(err, HasSubstr("contradicts '" + flag));
        }
    }
}

TEST_F(Layouts, DoubtsAndCutsReachTheUser)
{
    const std::string padded = paint(Layout::padded(PixelFormat::I420, {60, 48}, 64), 15);
    const std::string replay = "ungrain replay --size 60x48 -c copy.yaml -o out.i420 ";
    scratch.write("dump.i420", padded);
    for (const std::string& command : {replay + "dump.i420", "cat dump.i420 | " + replay + "- --format i420",
                                       std::string("ungrain compare dump.i420 dump.i420 --size 60x48")}) {
        EXPECT_EQ(run(command), 0) << err;
        EXPECT_THAT(err, AllOf(HasSubstr("warning"), HasSubstr("--stride 64"))) << command;
    }

    scratch.write("dump.i420", padded.substr(0, padded.size() / 15 * 2 + 1000));
    EXPECT_EQ(run("rm out.i420 && " + replay + "dump.i420"), 64);
    EXPECT_FALSE(std::filesystem::exists(scratch.path("out.i420")));
    EXPECT_EQ(run(replay + "dump.i420 --stride 64"), 0) << err;
    EXPECT_THAT(err, HasSubstr("cut off 1000 bytes into frame 3"));
    EXPECT_TRUE(scratch.read("out.i420") == paint(Layout::packed(PixelFormat::I420, {60, 48}), 2));
}

TEST_F(Layouts, AFolderIsReplayedAndNeverOverwritten)
{
    const std::string clip = paint(Layout::packed(PixelFormat::Nv12, kSize), 11);
    ASSERT_EQ(run("mkdir cam"), 0);
    for (size_t i = 0; i < 11; ++i)
        scratch.write(fmt::format("cam/{}.nv12", i), clip.substr(i * kFrameBytes, kFrameBytes));
    EXPECT_EQ(run("ungrain replay cam --size 33x19 -c edge.yaml -o cam/7.nv12"), 64);
    for (const std::string ends : {"cam -o cam/11.nv12", "cam/ -o ./cam/take2.y4m", "cam -o cam/%d.png",
                                   "'cam/#.nv12' -o cam/../cam/11.nv12"}) {
        EXPECT_EQ(run("ungrain replay --size 33x19 -c copy.yaml " + ends), 64) << ends;
        EXPECT_THAT(err, HasSubstr("would count as a frame")) << ends;
    }
    EXPECT_EQ(run("ungrain replay --size 33x19 -c copy.yaml cam -o cam/clean.y4m"), 0) << err;
    EXPECT_EQ(run("ungrain replay --size 33x19 -c copy.yaml 'cam/#.nv12' -o cam/2.y4m && rm cam/*.y4m"), 0)
        << err;
    ASSERT_EQ(run("ungrain replay cam --size 33x19 -c copy.yaml -o out.nv12"), 0) << err;
    EXPECT_TRUE(scratch.read("out.nv12") == clip);
}

TEST_F(Layouts, RowsOfAVerticalGradientStayConstantThroughEveryStage)
{
    std::string chain;
    // `defects` would take the denoisers' rounding for faint row noise, and subtract that with dither.
    for (const StageType* type : stage_types())
        if (type->name != "defects")
            chain += fmt::format("{}{}", chain.empty() ? "" : ", ", type->name);
    for (const Size size : {Size{722, 576}, Size{1922, 1080}, Size{321, 241}}) {
        const Layout layout = Layout::packed(PixelFormat::I420, size);
        const std::string input = paint(layout, 2, [](int frame, int, int, int y) { return y * 3 + frame; });
        scratch.write("in.i420", input);
        ASSERT_EQ(run(fmt::format("ungrain replay in.i420 --size {}x{} -c copy.yaml --set 'chain=[{}]' "
                                  "--set noise=5 -o out.i420",
                                  size.width, size.height, chain)),
                  0)
            << err;
        const std::string output = scratch.read("out.i420");
        ASSERT_EQ(output.size(), input.size());
        EXPECT_FALSE(output == input);
        for (int plane = 0; plane < 6; ++plane) {
            const Extent extent = layout.extent(plane % 3);
            for (int y = 0; y < extent.rows; ++y) {
                const std::string row = output.substr(
                    plane / 3 * layout.bytes() + extent.offset + y * extent.stride, extent.row_bytes);
                ASSERT_EQ(row.find_first_not_of(row[0]), row.npos)
                    << size.width << " wide, plane " << plane << ", row " << y;
            }
        }
    }
}

} // namespace
} // namespace ungrain::test
