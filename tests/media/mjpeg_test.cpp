#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "base/error.h"
#include "media/jpeg/stream.h"
#include "tests/media/clips.h"
#include "tests/support/jpeg.h"

namespace ungrain::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Size kSize{48, 32};

class Mjpeg : public testing::Test {
protected:
    /// Leaves the count of damaged frames in `damaged`, and the warning in `damage`.
    std::vector<std::string> read(const std::string& clip, const ClipOptions& options = {},
                                  const std::string& name = "clip")
    {
        ClipReader reader(scratch.write(name, clip), options);
        std::vector<std::string> frames = read_all(reader);
        damaged = reader.mjpeg()->damaged();
        damage = reader.mjpeg()->damage();
        return frames;
    }

    Scratch scratch;
    uint64_t damaged = 0;
    std::string damage;
    const std::string a = make_jpeg(kSize, 0), b = make_jpeg(kSize, 1), c = make_jpeg(kSize, 2);
    const std::vector<std::string> good = read(a + b + c);
};

TEST_F(Mjpeg, EverySamplingBecomesCentredI420)
{
    for (const Size size : {kSize, Size{33, 19}, Size{2, 2}, Size{3, 5}}) {
        for (const int sampling : {TJSAMP_420, TJSAMP_422, TJSAMP_444, TJSAMP_440, TJSAMP_411, TJSAMP_GRAY}) {
            SCOPED_TRACE(fmt::format("{}x{}, sampling {}", size.width, size.height, sampling));
            ClipReader reader(scratch.write("clip", make_jpeg(size, 0, sampling)));
            const Layout layout = Layout::packed(PixelFormat::I420, size);
            ASSERT_EQ(reader.format(), (ClipFormat{layout, {Matrix::Bt601, Range::Full}, Ratio{30, 1}}));
            std::string frame = read_all(reader).at(0);
            for (int i = 0; i < 3; ++i) {
                const Extent plane = layout.extent(i);
                const int step = i == 0 ? 1 : 2;
                // The last chroma sample of an odd side, and those of 4:1:1, lie off the centre.
                const double tolerance = i > 0 && (size.width % 2 == 1 || sampling == TJSAMP_411) ? 4 : 1.5;
                for (int y = 0; y < plane.rows; ++y)
                    for (size_t x = 0; x < plane.row_bytes; ++x)
                        ASSERT_NEAR(bytes(frame)[plane.offset + y * plane.stride + x],
                                    i > 0 && sampling == TJSAMP_GRAY
                                        ? 128
                                        : jpeg_scene(0, i, (x + 0.5) * step, (y + 0.5) * step),
                                    tolerance);
            }
        }
    }
}

TEST_F(Mjpeg, FramesWithoutTablesGetTheStandardOnesAndNotThoseOfAnEarlierFrame)
{
    ASSERT_LT(without_tables(a).size() + 400, a.size());
    EXPECT_EQ(
        read(without_tables(a) + make_jpeg(kSize, 1, TJSAMP_422, TJFLAG_PROGRESSIVE) + without_tables(c)),
        good);
}

TEST_F(Mjpeg, PaddingBoundariesAndThumbnailsAreNoDamage)
{
    const auto padded = [](std::string jpeg, const std::string& with) {
        return jpeg.insert(jpeg.size() - 2, with);
    };
    const std::string thumbnail = make_jpeg({8, 8});
    const size_t length = thumbnail.size() + 2;
    const std::string exif = "\xff\xe1"s + char(length >> 8) + char(length) + thumbnail;
    EXPECT_EQ(read(a.substr(0, 2) + exif + a.substr(2) + "\0\0\r\n--frame\r\n"s + padded(b, "12345678") +
                   padded(c, std::string(99, 0)) + '\0'),
              good);
    EXPECT_EQ(damaged, 0);
}

TEST_F(Mjpeg, AFrameCutAnywhereCostsOnlyItself)
{
    for (size_t length = 3; length < b.size(); length += length < 100 ? 1 : 7) {
        SCOPED_TRACE(length);
        const std::string cut = b.substr(0, length);
        ASSERT_THAT(read(cut + a + cut + c + cut), ElementsAre(good[0], good[2]));
        ASSERT_EQ(damaged, 3);
    }
}

TEST_F(Mjpeg, DamageIsCountedAndSkippedAlsoInTheFirstFrame)
{
    const std::pair<std::string, const char*> cases[] = {
        {std::string(b).erase(b.size() - 62, 60), "premature end"},
        {std::string(b).insert(b.size() - 2, 40, 'x'), "extraneous"},
        {b.substr(200), "its header"},
        {claiming({65500, 65500}, b), "65500x65500 and not 48x32"},
        {claiming({16384, 16384}, b), "claims"},
        {claiming({96, 64}, b), "claims"},
        {claiming({16, 8}, b), "claims"},
        {claiming({0, 0}, b), "its header"}};
    for (const auto& [bad, why] : cases) {
        SCOPED_TRACE(why);
        EXPECT_THAT(read(a + bad + c), ElementsAre(good[0], good[2]));
        EXPECT_THAT(damage, AllOf(HasSubstr("1 damaged frame "), HasSubstr("frame 2: "), HasSubstr(why)));
        EXPECT_THAT(read(bad + a + bad, {}, "a.mjpeg"), ElementsAre(good[0]));
        EXPECT_EQ(damaged, 2);
    }
    EXPECT_FALSE(JpegDecoder::claimed_size(claiming({16384, 16384}, b)));
}

TEST_F(Mjpeg, AFileIsCountedSkippedAndRewound)
{
    ClipReader reader(scratch.write("clip", a + b.substr(0, 700) + b + make_jpeg({16, 16}) + c));
    EXPECT_TRUE(reader.skip());
    EXPECT_EQ(reader.frame_count(), 3U);
    EXPECT_THAT(read_all(reader), ElementsAre(good[1], good[2]));
    reader.rewind();
    EXPECT_EQ(read_all(reader), good);
    EXPECT_EQ(reader.mjpeg()->damaged(), 2);
}

TEST_F(Mjpeg, APipesFrameDoesNotWaitForTheNext)
{
    int ends[2];
    ASSERT_EQ(pipe2(ends, O_CLOEXEC), 0);
    const UniqueFd out(ends[0]), in(ends[1]);
    const auto send = [&](const std::string& text) {
        ASSERT_EQ(write(in.get(), text.data(), text.size()), std::ssize(text));
    };
    send(a.substr(700));
    send(b);
    ClipReader reader(fmt::format("/proc/self/fd/{}", out.get()), {.mjpeg = true});
    EXPECT_FALSE(reader.can_rewind());
    std::string frame = good[0];
    for (const int number : {1, 2}) {
        EXPECT_TRUE(reader.read(bytes(frame)));
        EXPECT_EQ(frame, good[number]);
        send(c);
    }
}

TEST_F(Mjpeg, IsSplitAlikeInWhateverPiecesItComes)
{
    const std::vector<std::string> frames{a, b.substr(0, 100), b, c.substr(0, 700), c};
    const std::string stream = fmt::to_string(fmt::join(frames, ""));
    std::mt19937 random(1);
    for (const unsigned longest : {1, 2, 7, 500}) {
        size_t at = 0;
        JpegSplitter splitter([&](char* to, size_t /*size*/) {
            const size_t count = stream.copy(to, 1 + random() % longest, at);
            at += count;
            return count;
        });
        for (const std::string& frame : frames)
            EXPECT_EQ(splitter.next(), frame);
        EXPECT_FALSE(splitter.next());
    }
}

TEST_F(Mjpeg, WhatCannotBeReadIsRefused)
{
    EXPECT_THAT([&] { read(a.substr(0, 700)); }, ThrowsMessage<Error>(HasSubstr("frame 1: it is cut off")));
    EXPECT_THAT([&] { read(a, {.size = Size{64, 32}}); }, ThrowsMessage<UsageError>(HasSubstr("48x32")));
    EXPECT_THAT([&] { read("YUV4MPEG2 W2 H2\nFRAME\nyyyyuv", {.mjpeg = true}); },
                ThrowsMessage<UsageError>(HasSubstr("leave out '--format mjpeg'")));
    EXPECT_FALSE(ClipReader(scratch.write("bright", "\xff\xd8\xff\xe0\x80\x80"), {Size{2, 2}}).mjpeg());
}

} // namespace
} // namespace ungrain::test
