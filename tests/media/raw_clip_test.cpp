// Frames without a header, in a file or a folder.

#include <unistd.h>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/exit_status.h"
#include "base/unique_fd.h"
#include "tests/media/clips.h"

namespace ungrain::test {
namespace {

using enum PixelFormat;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class RawClip : public testing::Test {
protected:
    /// The reader's refusal or its warnings, and how many frames it gave.
    std::string outcome_at(const std::string& path, const ClipOptions& options)
    {
        try {
            ClipReader reader(path, options);
            frames = read_all(reader);
            std::string text;
            for (const std::string& warning : reader.take_warnings())
                text += "warning: " + warning + "\n";
            return text + fmt::format("{} frames, {} left", frames.size(), reader.leftover());
        } catch (const Error& error) {
            return fmt::format("exit {}: {}", exit_status_of(error), error.what());
        }
    }

    std::string outcome(const std::string& content, const ClipOptions& options,
                        const std::string& name = "clip")
    {
        return outcome_at(scratch.write(name, content), options);
    }

    /// `content` has to fit into a pipe.
    std::string piped_outcome(const std::string& content, const ClipOptions& options)
    {
        int ends[2];
        EXPECT_EQ(::pipe(ends), 0);
        const UniqueFd from(ends[0]);
        EXPECT_EQ(::write(UniqueFd(ends[1]).get(), content.data(), content.size()), std::ssize(content));
        return outcome_at(fmt::format("/proc/self/fd/{}", from.get()), options);
    }

    Scratch scratch;
    std::vector<std::string> frames;
};

TEST_F(RawClip, TheExtensionTellsTheFormatUnlessTheUserDoes)
{
    const Size size{6, 4};
    const std::string content(size.area() * 12, 'x');
    const auto format = [&](const std::string& name, std::optional<PixelFormat> stated = {}) {
        return ClipReader(scratch.write(name, content), {size, stated}).format().layout.format;
    };
    for (const FormatInfo& info : pixel_formats())
        for (const std::string_view name : info.names)
            EXPECT_EQ(format(fmt::format("a.{}", name)), name.empty() ? Nv12 : info.format) << name;
    EXPECT_EQ(format("a.YUY2"), Yuyv);
    EXPECT_EQ(format("a.nv12", Uyvy), Uyvy);
    EXPECT_THAT(outcome(content, {size}, "a.yuv"), HasSubstr("a.yuv as i420; if the colours are wrong"));
    EXPECT_THAT(outcome(content, {}, "a.rgb"), AllOf(StartsWith("exit 64"), HasSubstr("--size 1920x1080")));
}

TEST_F(RawClip, ARaspberryPisDumpIsRefusedWithItsStride)
{
    const Size size{780, 360};
    const Layout layout = Layout::padded(I420, size, 832);
    for (const std::string& dump :
         {paint(layout, 2), random_bytes(2 * layout.bytes(), 1), std::string(layout.bytes(), 16)}) {
        EXPECT_THAT(outcome(dump, {size, I420}), AllOf(StartsWith("exit 64"), HasSubstr("--stride 832")));
        EXPECT_THAT(outcome(dump, {.size = size, .format = I420, .origin = ClipOptions::Origin::Config}),
                    AllOf(StartsWith("exit 78"), HasSubstr("source.stride: 832")));
        EXPECT_EQ(outcome(dump, {size, I420, 832}),
                  fmt::format("{} frames, 0 left", dump.size() / layout.bytes()));
    }
}

TEST_F(RawClip, WhereBothLengthsFitThePictureTells)
{
    const Size size{780, 36};
    EXPECT_THAT(outcome(paint(Layout::padded(I420, size, 832), 15), {size, I420}),
                AllOf(StartsWith("warning"), HasSubstr("--stride 832"), HasSubstr("16 frames, 0 left")));
    const std::string packed = paint(Layout::packed(I420, size), 16);
    EXPECT_EQ(outcome(packed, {size, I420}), "16 frames, 0 left");
    EXPECT_THAT(outcome(packed, {size, I420, 832}), HasSubstr("--stride 780"));
}

TEST_F(RawClip, ADimNoisyPictureTellsThoughItsPaddingBlendsIn)
{
    std::mt19937 random(3);
    const auto night = [&](int frame, int component, int x, int y) {
        return 100 + drifting_shapes(frame, component, std::min(x, 299), y) / 10 +
               static_cast<int>(random() % 35);
    };
    EXPECT_THAT(outcome(paint(Layout::packed(I420, {320, 60}), 15, night), {Size{300, 60}, I420}),
                HasSubstr("--stride 320"));
}

TEST_F(RawClip, AUsualPaddingOfAnyFormatIsNamed)
{
    std::mt19937 random(1);
    for (const FormatInfo& info : pixel_formats()) {
        const Size size{static_cast<int>(130 + random() % 10), static_cast<int>(40 + random() % 20)};
        const size_t row = Layout::packed(info.format, size).luma_stride;
        const size_t stride = round_up(static_cast<int>(row), 64);
        EXPECT_THAT(outcome(paint(Layout::padded(info.format, size, stride), 2), {size, info.format}),
                    HasSubstr(fmt::format("--stride {}", stride)))
            << to_string(info.format) << " at " << size.width;
    }
    const std::string cut = paint(Layout::padded(Nv12, {100, 60}, 128), 3).substr(0, 30001);
    EXPECT_THAT(outcome(cut, {Size{100, 60}, Nv12}), AllOf(StartsWith("exit 64"), HasSubstr("--stride 128")));
    EXPECT_THAT(outcome(random_bytes(100 * 60 * 2, 1), {Size{100, 60}}), HasSubstr("--format nv16"));
}

TEST_F(RawClip, PaddedHeightsAreNamedAndRead)
{
    const Size size{120, 72};
    for (const PixelFormat format : {Nv12, I420}) {
        for (const size_t chroma_rows : {0, 40}) {
            Layout layout = Layout::padded(format, size, 128, 128 * 80);
            layout.chroma_rows = chroma_rows;
            const std::string path = scratch.write("clip", paint(layout, 2));
            EXPECT_THAT(outcome_at(path, {size, format}),
                        HasSubstr("--stride 128 and --chroma-offset 10240"));
            EXPECT_THAT(outcome_at(path, {size, format, 128}),
                        HasSubstr("with --chroma-offset 10240 (80 rows)"));
            EXPECT_TRUE(ClipReader(path, {size, format, 128, 10240}).format().layout == layout);
        }
    }
}

TEST_F(RawClip, ATiltingCameraIsNoWrongHeight)
{
    // Each frame matches the next best three rows on, just where one of 62 rows would end.
    const auto tilt = [](int frame, int component, int x, int y) {
        return drifting_shapes(0, component, x, y - 3 * frame);
    };
    const Size size{160, 60};
    EXPECT_EQ(outcome(paint(Layout::packed(Nv12, size), 31, tilt), {size, Nv12}), "31 frames, 0 left");
}

TEST_F(RawClip, ACutOffClipIsReadThoughItsLengthFitsAPadding)
{
    const Size size{100, 60};
    const std::string clip = paint(Layout::packed(Nv12, size), 6);
    for (const Layout& other : {Layout::padded(Nv12, size, 128), Layout::padded(Nv12, size, 100, 6400)})
        EXPECT_THAT(outcome(clip.substr(0, 3 * other.bytes()), {size, Nv12}), StartsWith("3 frames"));
}

TEST_F(RawClip, PaddedChromaIsReadAlikeWholeCutOffOrPiped)
{
    const Size size{100, 60};
    for (const PixelFormat format : {Nv12, I420}) {
        const ClipOptions options{size, format, 128, 8192};
        for (const size_t chroma_rows : {0, 32}) {
            Layout layout = Layout::padded(format, size, 128, 8192);
            layout.chroma_rows = chroma_rows;
            const std::string clip = paint(layout, 4);
            // Two of the cuts suit one reading or the other.
            for (const size_t length : {clip.size(), size_t{45000}, size_t{3} * 12288, size_t{3} * 12032}) {
                const std::string expected =
                    fmt::format("{} frames, {} left", length / layout.bytes(), length % layout.bytes());
                EXPECT_EQ(outcome(clip.substr(0, length), options), expected);
                EXPECT_EQ(piped_outcome(clip.substr(0, length), options), expected);
                EXPECT_TRUE(clip.starts_with(frames.at(0) + frames.at(1)));
            }
        }
        const std::string flat(45000, 16);
        const auto assumption = HasSubstr("as padded to 32 rows, at 12288 bytes a frame");
        EXPECT_THAT(outcome(flat, options), assumption);
        EXPECT_THAT(piped_outcome(flat, options), assumption);
        EXPECT_EQ(outcome(flat.substr(0, 3 * 12032), options), "3 frames, 0 left");
    }
}

TEST_F(RawClip, PackedClipsRaiseNoAlarmWholeOrCutOff)
{
    std::mt19937 random(2);
    const Painter painters[] = {
        drifting_shapes,
        [](int, int component, int, int) { return component == 0 ? 16 : 128; },
        [](int frame, int, int, int) { return frame % 2 * 255; },
        [&](int, int, int, int) { return static_cast<int>(random()); },
        [&](int, int, int, int) { return 40 + static_cast<int>(random() % 20); },
        [](int, int, int, int y) { return y * 5; },
        [](int frame, int, int x, int y) { return x + y + frame; },
        [](int, int, int x, int y) { return (x / 8 + y / 8) % 2 * 200; },
    };
    for (const PixelFormat format : {Nv12, I420, Yuyv, Grey, Rgb24}) {
        for (const Size size : {Size{2, 2}, Size{33, 19}, Size{60, 48}, Size{160, 30}}) {
            const Layout layout = Layout::packed(format, size);
            for (const Painter& painter : painters) {
                SCOPED_TRACE(
                    fmt::format("{} at {}, painter {}", to_string(format), size.width, &painter - painters));
                const std::string clip = paint(layout, 16, painter);
                EXPECT_EQ(outcome(clip, {size, format}), "16 frames, 0 left");
                if (size.width == 2)
                    continue; // Any few bytes fit some stride.
                for (const size_t left : {layout.bytes() / 2, 1 + random() % (layout.bytes() - 1)})
                    EXPECT_EQ(outcome(clip.substr(0, 2 * layout.bytes() + left), {size, format}),
                              fmt::format("2 frames, {} left", left));
            }
        }
    }
}

TEST_F(RawClip, APipeIsJudgedByItsFirstFrame)
{
    const Size size{100, 40};
    const std::string clip = paint(Layout::padded(Nv12, size, 128), 2);
    for (const size_t stride : {0, 128}) {
        EXPECT_THAT(piped_outcome(clip, {size, Nv12, stride}),
                    stride == 0 ? HasSubstr("give --stride 128\n2 frames") : HasSubstr("2 frames, 0 left"));
        EXPECT_TRUE(clip.starts_with(frames.at(0) + frames.at(1)));
    }
}

TEST_F(RawClip, ImpossibleLayoutsAreRefusedByValue)
{
    const Size size{64, 48};
    const std::pair<ClipOptions, std::string> cases[] = {
        {{size, Yuyv, 64}, "--stride must be from 128, the bytes in 64 pixels of yuyv, to 65536, but is 64"},
        {{size, Nv12, 65537}, "but is 65537"},
        {{size, Nv12, 0, 48}, "--chroma-offset must be from 3072"},
        {{size, Nv12, 0, kMaxChromaOffset + 1}, "but is 1073741825"},
        {{size, Rgbx, 0, 1 << 20}, "rgbx has no chroma plane"},
        {{Size{kMaxSide, kMaxSide}, Nv16, kMaxStride}, "would take 2147483648"},
    };
    for (const auto& [options, message] : cases)
        EXPECT_THAT(outcome("abc", options), AllOf(StartsWith("exit 64"), HasSubstr(message)));
    EXPECT_THAT(outcome("abc", {Size{kMaxSide, kMaxSide}, Rgbx}), HasSubstr("holds no whole frame"));
    EXPECT_THAT(outcome(std::string("\0\0\0 ftypisom", 12), {Size{2, 2}}), HasSubstr("ffmpeg -i"));
    EXPECT_THAT(outcome("no header at all", {Size{2, 2}}, "a.y4m"), HasSubstr("not a Y4M clip"));
}

TEST_F(RawClip, CompressedStreamsAreRefusedButDarkPicturesAreNot)
{
    using namespace std::string_literals;
    const ClipOptions options{Size{4, 2}, Nv12};
    const auto padded = [](std::string start) { return start.append(12 - start.size(), '\1'); };
    // Parameter sets, delimiters, messages and slices of H.264 and H.265, after either start code.
    const std::pair<std::string, std::vector<std::string>> codecs[] = {
        {"H.264",
         {"\x67\x64\0\x1f"s, "\x27\x42\xe0\x1e"s, "\x09\xf0\0\0"s, "\x06\x05\xff\xff"s, "\x41\x9a"s,
          "\x65\x88"s}},
        {"H.265", {"\x40\1\x0c\1\xff"s, "\x46\1\x10\0\0"s, "\x4e\1\5"s, "\2\1\xd0"s}}};
    const auto names = [](const std::string& name) {
        return AllOf(StartsWith("exit 1"), HasSubstr("compressed as " + name), HasSubstr("ffmpeg -i"),
                     testing::Not(HasSubstr("--size")));
    };
    for (const auto& [name, units] : codecs)
        for (const std::string& unit : units)
            for (const std::string& code : {"\0\0\1"s, "\0\0\0\1"s}) {
                EXPECT_THAT(outcome(padded(code + unit), options, "a.bin"), names(name));
                EXPECT_THAT(piped_outcome(padded(code + unit), options), names(name));
            }
    for (const auto& [start, name] : {std::pair{"G@\x11\x10\0B"s, "MPEG-TS"},
                                      {"RIFFsizeAVI "s, "AVI"},
                                      {"FLV\1"s, "FLV"},
                                      {"\xff\xd8\xff\xfe\0"s, "JPEG"},
                                      {"\0\0\0\1ftyp"s, "MP4"}})
        EXPECT_THAT(outcome(padded(start), options, "a.bin"), names(name));

    for (char first = 0; first < 16; ++first)
        for (char second = 0; second < 16; ++second)
            EXPECT_EQ(outcome(padded("\0\0\0\1"s + first + second), options, "a.bin"), "1 frames, 0 left");
    EXPECT_EQ(outcome(padded("\0\0\1\x41\x9a"s), options, "a.nv12"), "1 frames, 0 left");
}

TEST_F(RawClip, AFolderIsReadInTheOrderOfItsNumbers)
{
    scratch.write("frame-cam0-stream0-1000000.bin", "second");
    scratch.write("frame-cam0-stream0-999999.bin", "first.");
    scratch.write("frame-cam0-stream0-1000001.bin", "third.");
    const ClipOptions options{Size{2, 2}, Nv12};
    EXPECT_EQ(outcome_at(scratch.path(), options), "3 frames, 0 left");
    EXPECT_THAT(frames, ElementsAre("first.", "second", "third."));
    ClipReader reader(scratch.path("frame-#.bin"), options);
    EXPECT_EQ(reader.frame_count(), 3U);
    EXPECT_EQ(read_all(reader), frames);
    reader.rewind();
    EXPECT_EQ(read_all(reader), frames);
    EXPECT_TRUE(reader.is_same_file(scratch.path("frame-cam0-stream0-1000001.bin")));

    scratch.write("frame-cam0-stream0-1000004.bin", "cut");
    scratch.write("notes.txt", "stray.");
    EXPECT_THAT(outcome_at(scratch.path(), options),
                AllOf(HasSubstr("lacks 2 of its numbers, first 1000002"), HasSubstr("notes.txt"),
                      HasSubstr("3 frames, 3 left")));
    scratch.write("frame-cam0-stream0-1000005.bin", "fifth.");
    EXPECT_THAT(outcome_at(scratch.path(), options),
                AllOf(StartsWith("exit 1"), HasSubstr("1000004.bin has 3 bytes")));
}

TEST_F(RawClip, AFoldersStreamsAreNotMixed)
{
    const ClipOptions options{Size{100, 60}};
    EXPECT_THAT(outcome_at(scratch.path(), options), HasSubstr("no numbered frames"));
    scratch.write("s0-1.nv12", paint(Layout::padded(Nv12, *options.size, 128), 1));
    scratch.write("s1-1.yuyv", paint(Layout::packed(Yuyv, *options.size), 1));
    EXPECT_THAT(outcome_at(scratch.path(), options),
                AllOf(HasSubstr("several streams"), HasSubstr("s0-#.nv12"), HasSubstr("s1-#.yuyv")));
    EXPECT_THAT(outcome_at(scratch.path("s0-#.nv12"), options),
                AllOf(StartsWith("exit 64"), HasSubstr("--stride 128")));
    EXPECT_THAT(outcome_at(scratch.path("s1-#.yuyv"), {}), HasSubstr("--size"));
    EXPECT_EQ(outcome_at(scratch.path("s1-#.yuyv"), options), "1 frames, 0 left");
    scratch.write("s1-01.yuyv", "");
    EXPECT_THAT(outcome_at(scratch.path("s1-#.yuyv"), options), HasSubstr("the same number"));
}

} // namespace
} // namespace ungrain::test
