#include <bit>
#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "media/clip/reader.h"
#include "media/recording/reader.h"
#include "media/recording/writer.h"
#include "tests/support/scratch.h"

namespace ungrain::test {
namespace {

using namespace recording;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
namespace fs = std::filesystem;

const Header kHeader{.format = {Layout::packed(PixelFormat::Nv12, {33, 19}),
                                {Matrix::Bt709, Range::Full},
                                Ratio{25, 1},
                                Ratio{4, 3},
                                Siting::TopLeft},
                     .device = "a \"quoted\" GPU",
                     .driver = "1.2",
                     .schedule = "gpu:128x32:256",
                     .program = "0.1.0",
                     .id = "abc"};
const size_t kBytes = kHeader.format.layout.bytes();

template <class T>
std::string line_of(const T& value)
{
    std::string line;
    append_line(line, value);
    return line;
}

std::string replaced(std::string text, std::string_view from, std::string_view to)
{
    return text.replace(text.find(from), from.size(), to);
}

FrameInfo info_of(unsigned number)
{
    return {100 + 3 * number, 7'000'000'000 + int64_t{40'000'000} * number, 1 + number / 3.0};
}

ChainState chain_of(unsigned number)
{
    return {fmt::format("chain: [edge: {{gain: {}}}]\n", number / 7), Preview::Off};
}

class Recording : public testing::Test {
protected:
    void record(unsigned frames, const SeriesLimits& limits = {}, const std::string& id = "abc")
    {
        Writer writer(scratch.path(stem), limits);
        Header header = kHeader;
        header.id = id;
        header.format.rate = rate;
        writer.write(header);
        for (unsigned i = 0; i < frames; ++i) {
            if (i % 7 == 0)
                writer.write(chain_of(i));
            const std::string frame = random_bytes(kBytes, i);
            writer.write(info_of(i), {reinterpret_cast<const uint8_t*>(frame.data()), kBytes});
            if (limits.max_size) {
                EXPECT_LE(folder_bytes(), *limits.max_size);
            }
        }
        writer.finish("complete");
    }

    /// Returns how many frames there were from `first` on, all as recorded.
    unsigned expect_frames(ClipReader& reader, unsigned first = 0, bool with_metadata = true) const
    {
        std::vector<uint8_t> frame(kBytes);
        unsigned i = first;
        for (; reader.read(frame); ++i) {
            EXPECT_TRUE(std::string(frame.begin(), frame.end()) == random_bytes(kBytes, i)) << i;
            if (!with_metadata)
                continue;
            EXPECT_EQ(line_of(reader.info()), line_of(info_of(i)));
            EXPECT_EQ(*reader.recording()->chain(), chain_of(i));
        }
        return i - first;
    }

    uint64_t folder_bytes() const
    {
        uint64_t bytes = 0;
        for (const auto& entry : fs::directory_iterator(scratch.path()))
            bytes += entry.file_size();
        return bytes;
    }

    Scratch scratch;
    std::string stem = "r";
    std::optional<Ratio> rate = kHeader.format.rate;
};

TEST(SideFile, EveryValueComesBackExactly)
{
    EXPECT_EQ(std::get<Header>(parse_line(line_of(kHeader))), kHeader);
    const ChainState chain{"noise: 3\nchain:\n  - edge: {id: \"é\"}\n", Preview::Split};
    EXPECT_EQ(std::get<ChainState>(parse_line(line_of(chain))), chain);
    EXPECT_EQ(std::get<End>(parse_line(line_of(End{"bad \xff byte"}))).reason, "bad \uFFFD byte");

    std::mt19937_64 random(1);
    const auto real = [&]() -> std::optional<double> {
        const double value = random() % 2 ? std::bit_cast<double>(random() >> 1) : random() % 99999 / 256.0;
        return random() % 5 && std::isfinite(value) ? std::optional(value) : std::nullopt;
    };
    for (int i = 0; i < 2000; ++i) {
        const FrameInfo info{random(), static_cast<int64_t>(random() >> 1), real(), real()};
        for (const FrameInfo& back : {std::get<FrameInfo>(parse_line(line_of(info))),
                                      std::get<Lost>(parse_line(line_of(Lost{info}))).first})
            ASSERT_EQ(std::tie(back.sequence, back.timestamp_ns, back.gain, back.exposure_us),
                      std::tie(info.sequence, info.timestamp_ns, info.gain, info.exposure_us));
    }
}

TEST(SideFile, AdditionsAreSkippedAndMistakesNamed)
{
    const std::string header = line_of(kHeader);
    EXPECT_TRUE(std::holds_alternative<Unknown>(parse_line(R"({"type":"weather","sequence":"wet"})")));
    EXPECT_EQ(std::get<Header>(parse_line(replaced(header, "{", R"({"lens":[{"mm":4}],)"))), kHeader);

    const std::pair<std::string, const char*> cases[] = {
        {R"({"type":"recording","version":2})", "format version 2"},
        {replaced(header, "33", "99999"), "'width'"},
        {replaced(header, R"("luma_stride":33)", R"("luma_stride":64)"), "'luma_stride' must be 33"},
        {replaced(header, "bt709", "bt2020"), "bt601 or bt709"},
        {replaced(header, R"("denominator":1)", R"("denominator":0)"), "'denominator'"},
        {R"({"type":"frame","sequence":-1,"timestamp_ns":0})", "'sequence'"},
        {R"({"type":"frame","sequence":1,"timestamp_ns":0,"gain":"2"})", "'gain'"},
        {R"({"type":"end","next":"../other.jsonl"})", "'next'"},
        {"{}", "'type'"},
        {"[]", "not a JSON object"},
        {std::string(5000, '['), "nested"},
        {std::string(kMaxLineBytes + 1, ' '), "longer"},
    };
    for (const auto& each : cases)
        EXPECT_THAT([&] { parse_line(each.first); }, ThrowsMessage<Error>(HasSubstr(each.second)));
}

TEST(SideFile, ADamagedLineGivesOnlyOurError)
{
    const std::string lines[] = {line_of(kHeader), line_of(chain_of(0)), line_of(Lost{info_of(1)})};
    constexpr std::string_view kLetters = "0123456789-e.\"{}[]:,n\\\xff";
    std::mt19937 random(2);
    int refused = 0;
    for (int i = 0; i < 3000; ++i) {
        std::string line = lines[i % 3];
        line[random() % line.size()] = kLetters[random() % kLetters.size()];
        try {
            parse_line(line);
        } catch (const Error&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 1000);
}

TEST_F(Recording, OpensByEitherNameAndNeverOverwrites)
{
    record(10);
    record(2);
    for (const char* name : {"r.jsonl", "r.nv12"}) {
        ClipReader reader(scratch.path(name));
        EXPECT_EQ(reader.format(), kHeader.format);
        EXPECT_EQ(reader.frame_count(), 10U);
        EXPECT_EQ(reader.info().sequence, 100U);
        EXPECT_EQ(expect_frames(reader), 10U);
        EXPECT_THAT(reader.recording()->damage(), IsEmpty());
        reader.rewind();
        EXPECT_EQ(expect_frames(reader), 10U);
    }
    EXPECT_EQ(ClipReader(scratch.path("r-1.jsonl")).frame_count(), 2U);
}

TEST_F(Recording, EachSegmentIsAWholeRecordingAndLeadsToTheNext)
{
    record(20, {.segment_time = 0.12});
    record(3, {}, "another");
    for (unsigned segment = 0; segment < 7; ++segment) {
        ClipReader reader(scratch.path(segment ? fmt::format("r-{}.jsonl", segment) : "r.jsonl"));
        EXPECT_EQ(reader.recording()->header().segment, segment + 1);
        EXPECT_EQ(expect_frames(reader, 3 * segment), 20 - 3 * segment);
        EXPECT_TRUE(reader.is_same_file(scratch.path("r-6.nv12")));
        EXPECT_TRUE(reader.is_same_file(scratch.path("r-6.jsonl")));
        EXPECT_FALSE(reader.is_same_file(scratch.path("r-7.nv12")));
    }

    fs::rename(scratch.path("r-7.jsonl"), scratch.path("r-2.jsonl"));
    ClipReader reader(scratch.path("r.jsonl"));
    EXPECT_EQ(expect_frames(reader), 6U);
    EXPECT_THAT(reader.recording()->damage(), ElementsAre(HasSubstr("not the next segment")));
}

TEST_F(Recording, LaterSegmentsAreFoundWithoutTheirNames)
{
    for (const char* name : {"r", "a-b", "caf\xe9"}) {
        stem = name;
        record(12, {.segment_time = 0.12});
        record(6, {.segment_time = 0.12}, "another");
        const auto expect = [&](unsigned frames, size_t warnings) {
            ClipReader reader(scratch.path(stem + ".jsonl"));
            EXPECT_EQ(expect_frames(reader), frames) << stem;
            EXPECT_EQ(reader.recording()->damage().size(), warnings) << stem;
        };
        expect(12, 0);
        // Without its end line, or with half of it.
        for (const auto& [suffix, kept] : {std::pair{".jsonl", 0}, {"-2.jsonl", 9}, {"-3.jsonl", 0}}) {
            const std::string lines = scratch.read(stem + suffix);
            scratch.write(stem + suffix, lines.substr(0, lines.rfind(R"({"type":"end")") + kept));
            expect(12, 0);
        }
        fs::remove(scratch.path(stem + "-1.nv12"));
        expect(3, 1);
    }
}

TEST_F(Recording, ARateThatTheCameraDidNotStateComesFromTheTimestamps)
{
    rate.reset();
    record(50, {.segment_time = 0.5});
    ClipReader reader(scratch.path("r.jsonl"));
    EXPECT_EQ(reader.format().rate, (Ratio{25, 1}));
    EXPECT_EQ(expect_frames(reader), 50U);
}

TEST_F(Recording, KeepsTheNewestFramesWithinItsSize)
{
    record(100, {.segment_size = 6000, .max_size = 20'000});
    EXPECT_LE(folder_bytes(), 20'000U);
    unsigned most = 0;
    for (const auto& entry : fs::directory_iterator(scratch.path())) {
        EXPECT_LE(entry.file_size(), 6000U);
        ClipReader reader(entry.path());
        const auto count = static_cast<unsigned>(*reader.frame_count());
        most = std::max(most, expect_frames(reader, 100 - count));
    }
    EXPECT_THAT(most, testing::AllOf(testing::Ge(8U), testing::Le(20U)));
}

TEST_F(Recording, AllWholeFramesAreReadWhereverEitherFileIsCut)
{
    record(9);
    const std::string lines = scratch.read("r.jsonl");
    const std::string frames = scratch.read("r.nv12");
    const size_t header = lines.find('\n') + 1;
    const size_t all_lines = lines.rfind('\n', lines.size() - 2) + 1;
    std::mt19937 random(3);
    for (int i = 0; i < 200; ++i) {
        const size_t side = i % 4 == 0 ? lines.size() : header + random() % (lines.size() - header);
        const size_t raw = i % 4 == 1 ? frames.size() : random() % frames.size();
        SCOPED_TRACE(fmt::format("{} and {} bytes", side, raw));
        // A power cut can leave zeros where the end was.
        scratch.write("r.jsonl", lines.substr(0, side) + std::string(i % 3 == 0 ? 100 : 0, 0));
        scratch.write("r.nv12", frames.substr(0, raw));
        ClipReader reader(scratch.path("r.jsonl"));
        EXPECT_EQ(expect_frames(reader, 0, side >= all_lines), raw / kBytes);
        if (i % 4 < 2) {
            EXPECT_EQ(reader.recording()->damage().empty(), side >= all_lines && raw == frames.size());
        }
    }
}

TEST_F(Recording, DamageIsReportedByFileAndLine)
{
    record(2);
    const std::string lines = scratch.read("r.jsonl");
    const auto expect_error = [&](const std::string& text, const char* message) {
        const std::string path = scratch.write("r.jsonl", text);
        EXPECT_THAT(
            [&] {
                ClipReader reader(path);
                expect_frames(reader);
            },
            ThrowsMessage<Error>(HasSubstr(message)));
    };
    expect_error("", "not a recording's side file");
    expect_error(replaced(lines, "103", "x"), "r.jsonl:4: ");
    expect_error(line_of(kHeader) + std::string(2 * kMaxLineBytes, 'x'), "r.jsonl:2: the line is longer");
    fs::remove(scratch.path("r.nv12"));
    expect_error(lines, "r.nv12: No such file");
}

TEST_F(Recording, LeavesNoFileWithoutAFrame)
{
    record(0);
    EXPECT_THROW(record(1, {.max_size = kBytes}), ConfigError);
    EXPECT_THROW(Writer(scratch.path(), {}), UsageError);
    EXPECT_TRUE(fs::is_empty(scratch.path()));
}

} // namespace
} // namespace ungrain::test
