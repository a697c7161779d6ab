#include <sys/eventfd.h>
#include <sys/stat.h>

#include <climits>
#include <thread>

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/unique_fd.h"
#include "media/clip/reader.h"
#include "media/clip/writer.h"
#include "media/clip/y4m.h"
#include "tests/media/clips.h"

namespace ungrain::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Clip : public testing::Test {
protected:
    ClipReader open(const std::string& content) { return ClipReader(scratch.write("clip", content)); }

    std::string error_of(const std::string& content)
    {
        try {
            ClipReader reader(scratch.write("clip", content));
            read_all(reader);
        } catch (const Error& error) {
            return error.what();
        }
        return "no error";
    }

    Scratch scratch;
};

TEST_F(Clip, WhatIsWrittenReadsBackAndRewinds)
{
    for (unsigned seed = 0; seed < 60; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
        const bool raw = seed % 3 == 0;
        const Size size{seed == 1 ? kMaxSide : 2 + below(40), seed == 2 ? kMaxSide : 2 + below(40)};
        ClipFormat format{Layout::packed(raw && below(2) ? PixelFormat::Nv12 : PixelFormat::I420, size),
                          {static_cast<Matrix>(below(2)), static_cast<Range>(below(2))}};
        format.siting = static_cast<Siting>(below(3));
        if (below(2))
            format.rate = Ratio{1 + below(60000), 1 + below(1001)};
        if (below(2))
            format.pixel_aspect = Ratio{1 + below(99), 1 + below(99)};

        std::vector<std::string> frames;
        ClipWriter writer(scratch.path("clip"), raw ? Container::Raw : Container::Y4m, format);
        for (int i = below(4); i >= 0; --i)
            ASSERT_TRUE(
                writer.write(bytes(frames.emplace_back(random_bytes(format.layout.bytes(), random())))));

        ClipReader reader(scratch.path("clip"),
                          raw ? ClipOptions{size, format.layout.format} : ClipOptions{});
        EXPECT_TRUE(raw ? reader.format().layout == format.layout : reader.format() == format);
        EXPECT_EQ(reader.frame_count(), frames.size());
        EXPECT_TRUE(read_all(reader) == frames);
        EXPECT_EQ(reader.leftover(), 0U);
        reader.rewind();
        EXPECT_TRUE(read_all(reader) == frames);
    }
}

TEST_F(Clip, SkippingAFrameLeadsToTheNextAsReadingDoes)
{
    ClipReader marked = open("YUV4MPEG2 W2 H2\nFRAME Xa=b\nabcdefFRAME\nghijklFRAME\nmn");
    EXPECT_TRUE(marked.skip());
    EXPECT_THAT(read_all(marked), ElementsAre("ghijkl"));
    marked.rewind();
    EXPECT_TRUE(marked.skip() && marked.skip() && !marked.skip());

    const std::string recording = UNGRAIN_SOURCE_DIR "/tests/data/recording-v1.jsonl";
    ClipReader reading(recording);
    ClipReader skipping(recording);
    std::vector<std::string> rest = read_all(reading);
    rest.erase(rest.begin());
    ASSERT_FALSE(rest.empty());
    EXPECT_TRUE(skipping.skip());
    EXPECT_EQ(read_all(skipping), rest);
}

TEST_F(Clip, ReadsHeadersAsOtherProgramsWriteThem)
{
    const std::string headers[] = {
        "W2 H2",
        "C420mpeg2 H2 W2 It",
        "W2 H2 F0:0 A0:0 C420",
        "W2  H2 XYSCSS=420PALDV ",
        "W2 H2 XLENGTH=9 X" + std::string(300, 'C'),
    };
    for (const std::string& header : headers) {
        ClipReader reader =
            open("YUV4MPEG2 " + header + "\nFRAME Ip Xa=b\nabcdefFRAME\n\nhijklFRAME \nmnopqr");
        EXPECT_THAT(read_all(reader), ElementsAre("abcdef", "\nhijkl", "mnopqr")) << header;
        EXPECT_TRUE(reader.format().color == ColorSpace{}) << header;
        EXPECT_FALSE(reader.format().rate) << header;
    }
}

TEST_F(Clip, RefusesWhatItCannotReadAndSaysWhy)
{
    const std::pair<std::string, std::string> cases[] = {
        {"", "is empty"},
        {"RIFF....AVI LIST", "compressed as AVI"},
        {"no header at all", "not a Y4M clip"},
        {"YUV4MPEG2 W2 H2", "ends within its Y4M header"},
        {"YUV4MPEG2 " + std::string(5000, 'X'), "runs on"},
        {"YUV4MPEG2 W2\n", "lacks its width (W) or height (H)"},
        {"YUV4MPEG2 W1 H2\n", "from 2 to 16384"},
        {"YUV4MPEG2 W2 H16385\n", "H16385"},
        {"YUV4MPEG2 W99999999999 H2\n", "W99999999999"},
        {"YUV4MPEG2 W2 H2 F29.97\n", "F30:1"},
        {"YUV4MPEG2 W2 H2 C420p10\n", "C420p10"},
        {"YUV4MPEG2 W2 H2 Cmono16\n", "Cmono16"},
        {"YUV4MPEG2 W2 H2 C411\n", "C411"},
        {"YUV4MPEG2 W2 H2 XCOLORRANGE=WIDE\n", "XCOLORRANGE=WIDE"},
        {"YUV4MPEG2 W2 H2 XMATRIX=BT2020\n", "XMATRIX=BT2020"},
        {"YUV4MPEG2 W16384 H16384\nFRAME\n", "no whole frame; one of 16384x16384"},
        {"YUV4MPEG2 W2 H2 XYSCSS=444\n", "ffmpeg -i INPUT -pix_fmt yuv420p"},
        {"YUV4MPEG2 W2 H2\nFRAME\nabcdefghFRAME\nabcdefgh", "no FRAME mark"},
    };
    for (const auto& [content, message] : cases)
        EXPECT_THAT(error_of(content), HasSubstr(message));
}

TEST_F(Clip, ReadsEveryEightBitSamplingThatAChainTakes)
{
    const std::tuple<std::string, PixelFormat, Siting> cases[] = {
        {"C420jpeg", PixelFormat::I420, Siting::Center},
        {"C420p8", PixelFormat::I420, Siting::Center},
        {"C420paldv XYSCSS=444", PixelFormat::I420, Siting::TopLeft},
        {"XYSCSS=420MPEG2", PixelFormat::I420, Siting::Left},
        {"C422", PixelFormat::I422, Siting::Left},
        {"XYSCSS=422", PixelFormat::I422, Siting::Left},
        {"XYSCSS=420JPEG Cmono", PixelFormat::Grey, Siting::Center},
    };
    for (const auto& [tags, format, siting] : cases) {
        const Layout layout = Layout::packed(format, {3, 5});
        const std::string frame = random_bytes(layout.bytes(), 1);
        ClipReader reader = open("YUV4MPEG2 W3 H5 " + tags + "\nFRAME\n" + frame + "FRAME\n" + frame);
        EXPECT_TRUE(reader.format().layout == layout && reader.format().siting == siting) << tags;
        EXPECT_THAT(read_all(reader), ElementsAre(frame, frame)) << tags;
    }
}

TEST_F(Clip, WarnsOfInterlacing)
{
    for (const char mode : std::string("tbmp?")) {
        const auto warnings =
            open(std::string("YUV4MPEG2 W2 H2 I") + mode + "\nFRAME\nabcdef").take_warnings();
        EXPECT_EQ(warnings.size(), mode == 'p' || mode == '?' ? 0U : 1U) << mode;
        EXPECT_THAT(warnings, testing::Each(HasSubstr("Deinterlace")));
    }
}

TEST_F(Clip, OurLongestHeaderFitsFfmpegAndKeepsRangeAndRate)
{
    const Ratio longest{INT_MAX, INT_MAX - 1};
    for (const Range range : {Range::Limited, Range::Full}) {
        const ClipFormat format{Layout::packed(PixelFormat::I420, {kMaxSide, kMaxSide}),
                                {Matrix::Bt709, range},
                                longest,
                                longest,
                                Siting::Left};
        const std::string header = y4m_header(format);
        EXPECT_LE(header.size(), 96U);
        const ClipFormat read = parse_y4m_header(header, "test");
        EXPECT_TRUE(read.color == format.color && read.rate == longest) << header;
    }
}

TEST_F(Clip, ACutAnywhereKeepsTheWholeFrames)
{
    const std::string last = "FRAME Ip\nghijkl";
    for (size_t kept = 0; kept < last.size(); ++kept) {
        ClipReader reader = open("YUV4MPEG2 W2 H2\nFRAME\nabcdef" + last.substr(0, kept));
        EXPECT_THAT(read_all(reader), ElementsAre("abcdef")) << kept;
        EXPECT_EQ(reader.leftover(), kept);
    }
}

TEST_F(Clip, FramesLargerThanAPipeGoThroughIt)
{
    const std::string fifo = scratch.path("fifo");
    ASSERT_EQ(::mkfifo(fifo.c_str(), 0600), 0);
    const ClipFormat format{Layout::packed(PixelFormat::I420, {1201, 701})};
    std::string frame = random_bytes(format.layout.bytes(), 1);
    const std::jthread feeder([&] {
        ClipWriter writer(fifo, Container::Y4m, format);
        EXPECT_TRUE(writer.write(bytes(frame)) && writer.write(bytes(frame)));
    });
    ClipReader reader(fifo);
    EXPECT_TRUE(read_all(reader) == std::vector(2, frame));
    EXPECT_FALSE(reader.frame_count());
    EXPECT_THROW(reader.rewind(), Error);
}

TEST_F(Clip, StopEndsAWaitForAPipe)
{
    ASSERT_EQ(::mkfifo(scratch.path("fifo").c_str(), 0600), 0);
    const UniqueFd stop(::eventfd(1, EFD_CLOEXEC));
    ClipReader reader(scratch.path("fifo"), {Size{2, 2}}, stop.get());
    EXPECT_TRUE(read_all(reader).empty());
}

TEST_F(Clip, TimestampsFollowTheRate)
{
    const ClipFormat ntsc{.rate = Ratio{30000, 1001}};
    EXPECT_EQ(ntsc.frame_info(0).timestamp_ns, 0);
    EXPECT_EQ(ntsc.frame_info(1).timestamp_ns, 33'366'667);
    EXPECT_EQ(ntsc.frame_info(30000).timestamp_ns, 1'001'000'000'000);
    EXPECT_EQ(ntsc.frame_info(30000).sequence, 30000U);
    EXPECT_EQ(ClipFormat{}.frame_info(3).timestamp_ns, 100'000'000);
    EXPECT_GT((ClipFormat{.rate = Ratio{1, INT_MAX}}.frame_info(1000).timestamp_ns), 0);
}

TEST_F(Clip, RatesBecomeTheUsualFractions)
{
    EXPECT_EQ(frame_rate(30), (Ratio{30, 1}));
    EXPECT_EQ(frame_rate(29.97), (Ratio{30000, 1001}));
    EXPECT_EQ(frame_rate(12.5), (Ratio{25, 2}));
    EXPECT_EQ(frame_rate(0.001), (Ratio{1, 1000}));
}

} // namespace
} // namespace ungrain::test
