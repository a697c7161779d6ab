#include <set>

#include <fmt/core.h>

#include "media/clip/reader.h"
#include "media/recording/writer.h"
#include "media/series/series.h"
#include "tests/settings/config_support.h"
#include "tests/support/scratch.h"

namespace ungrain::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class SeriesTest : public testing::Test {
protected:
    std::set<std::string> names() const
    {
        std::set<std::string> found;
        for (const auto& entry : fs::directory_iterator(scratch_.path()))
            found.insert(entry.path().filename());
        return found;
    }
    static std::string begin(Series& series) { return fs::path(series.begin().front().path).filename(); }

    Scratch scratch_;
    const std::string path_ = scratch_.path("out.y4m");
};

TEST_F(SeriesTest, GoesPastTheHighestNumber)
{
    Series first(path_, {});
    EXPECT_EQ(begin(first), "out.y4m");
    EXPECT_EQ(begin(first), "out-1.y4m");
    scratch_.write("out-2.y4m", "another program's");
    EXPECT_EQ(begin(first), "out-3.y4m");
    EXPECT_EQ(scratch_.read("out-2.y4m"), "another program's");

    fs::remove(path_);
    scratch_.write("out-10.y4m", "");
    Series second(path_, {});
    EXPECT_EQ(begin(second), "out-11.y4m");
    second.discard();
    EXPECT_FALSE(names().contains("out-11.y4m"));
    EXPECT_EQ(begin(second), "out-11.y4m");
}

TEST_F(SeriesTest, DeletesNothingButItsOwnRegularFiles)
{
    for (const char* name :
         {"out-01.y4m", "out-0.y4m", "out-.y4m", "out--1.y4m", "out-1a.y4m", "out-1.y4m.bak", "out1.y4m",
          "out-1.nv12", "out-1-2.y4m", "about-1.y4m", "out-99999999999999999999.y4m"})
        scratch_.write(name, std::string(100, 'x'));
    fs::create_directory(scratch_.path("out-2.y4m"));
    fs::create_symlink("out1.y4m", scratch_.path("out-3.y4m"));
    std::set<std::string> expected = names();
    expected.insert("out-4.y4m");
    scratch_.write("out.y4m", "old");
    scratch_.write("out-1.y4m", "old");

    Series series(path_, {.max_size = 10});
    series.begin();
    series.reserve(1000);
    EXPECT_EQ(names(), expected);
}

TEST_F(SeriesTest, ARecordingsFilesAreMadeCountedAndDeletedTogether)
{
    scratch_.write("out-9.nv12", "123");
    scratch_.write("out-9.jsonl", "{\"t");
    scratch_.write("out-10.jsonl", "{\"");
    Series series(scratch_ / "out.nv12", {.max_size = 10}, Series::Kind::Recording);
    EXPECT_EQ(series.begin().size(), 2);
    series.reserve(2);
    EXPECT_EQ(names().size(), 5);
    series.reserve(1);
    EXPECT_THAT(names(), ElementsAre("out-10.jsonl", "out-11.jsonl", "out-11.nv12"));
    EXPECT_EQ(series.headroom(), 5);
}

TEST_F(SeriesTest, DeletesOnlyItsOwnKind)
{
    const std::tuple<const char*, Series::Kind, std::set<std::string>> cases[] = {
        {"n.nv12", Series::Kind::Plain, {"n.nv12"}},
        {"n.nv12", Series::Kind::Recording, {"n-1.nv12", "n-1.jsonl", "n-3.jsonl"}},
        {"n.jsonl", Series::Kind::Plain, {"n-2.jsonl"}},
    };
    for (const auto& [name, kind, deleted] : cases) {
        for (const char* other : {"n.nv12", "n-1.nv12", "n-2.nv12", "n-2.jsonl"})
            scratch_.write(other, "no side file");
        for (const char* side_file : {"n-1.jsonl", "n-3.jsonl"})
            scratch_.write(side_file, R"({"type":"recording","version":1})");
        std::set<std::string> expected = names();
        EXPECT_EQ(std::erase_if(expected, [&gone = deleted](auto& each) { return gone.contains(each); }),
                  deleted.size());

        Series series(scratch_ / name, {.max_size = 10}, kind);
        EXPECT_THAT(begin(series), testing::StartsWith("n-4."));
        series.reserve(10);
        series.discard();
        EXPECT_EQ(names(), expected) << name;
    }
}

TEST_F(SeriesTest, SparesAllThatAnotherHasWrittenUntilThatEnds)
{
    std::optional<Series> same(std::in_place, path_, SeriesLimits{});
    std::optional<Series> similar(std::in_place, scratch_ / "out-7.y4m", SeriesLimits{});
    for (Series* other : {&*same, &*same, &*same, &*similar})
        scratch_.write(begin(*other), "12345");

    Series series(path_, {.max_size = 4});
    for (int i = 0; i < 2; ++i) {
        scratch_.write(begin(series), "1234");
        series.reserve(4);
    }
    EXPECT_THAT(names(), ElementsAre("out-1.y4m", "out-2.y4m", "out-7.y4m", "out-9.y4m", "out.y4m"));
    same.reset();
    series.begin();
    series.reserve(4);
    EXPECT_THAT(names(), ElementsAre("out-10.y4m", "out-7.y4m"));
}

TEST_F(SeriesTest, SparesAFileThatIsClaimedAfterItWasCounted)
{
    scratch_.write("out.y4m", "12");
    scratch_.write("out-1.y4m", "12");
    fs::create_symlink("out.y4m", scratch_ / "link");
    Series series(path_, {.max_size = 4});
    series.begin();
    FileClaims claims;
    claims.add(scratch_ / "link");
    series.reserve(4);
    EXPECT_THAT(names(), ElementsAre("link", "out-2.y4m", "out.y4m"));
}

TEST_F(SeriesTest, SparesEveryKindOfClipWhileItIsRead)
{
    const ClipFormat format{Layout::packed(PixelFormat::Nv12, {32, 32})};
    const std::vector<uint8_t> frame(format.layout.bytes());
    {
        recording::Writer writer(scratch_ / "r", {.segment_size = 4000});
        writer.write(recording::Header{format});
        for (unsigned i = 0; i < 6; ++i)
            writer.write({i, i}, frame);
        writer.finish("complete");
    }
    scratch_.write("out.y4m", "YUV4MPEG2 W2 H2\nFRAME\nabcdef");
    scratch_.write("f-1.nv12", "abcdef");
    scratch_.write("f-2.nv12", "abcdef");
    const auto prune = [&](const char* name, Series::Kind kind) {
        Series series(scratch_ / name, {.max_size = 4}, kind);
        series.begin();
        series.reserve(4);
        series.discard();
    };
    const auto prune_all = [&] {
        prune("r.nv12", Series::Kind::Recording);
        prune("out.y4m", Series::Kind::Plain);
        prune("f.nv12", Series::Kind::Plain);
        return names();
    };
    const auto before = names();
    ASSERT_TRUE(before.contains("r-2.jsonl"));
    {
        const ClipReader readers[] = {ClipReader(scratch_ / "r.jsonl"), ClipReader(path_),
                                      ClipReader(scratch_ / "f-#.nv12", {Size{2, 2}})};
        EXPECT_EQ(prune_all(), before);
    }
    EXPECT_THAT(prune_all(), ElementsAre());
}

TEST_F(SeriesTest, SparesAFileThatAnotherSeriesIsWriting)
{
    const auto files = Series(path_, {}).begin();
    ASSERT_EQ(write(files[0].fd.get(), "12345", 5), 5);
    Series series(path_, {.max_size = 4});
    series.begin();
    series.reserve(4);
    EXPECT_THAT(names(), ElementsAre("out-1.y4m", "out.y4m"));
}

TEST_F(SeriesTest, AlwaysHoldsTheNewestBytesWithinItsLimits)
{
    for (unsigned seed = 0; seed < 12; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const Scratch folder;
        SeriesLimits limits{.max_size = 200 + random() % 400};
        if (seed % 2)
            limits.segment_size = 40 + random() % 60;
        if (seed % 3 == 0)
            limits.segment_time = 1 + random() % 20;
        std::optional<Series> series;
        std::vector<Series::File> files;
        std::string written;
        for (int frame = 0, first = 0; frame < 100; ++frame) {
            const std::string bytes = random_bytes(1 + random() % 20, random());
            const bool restart = !series || random() % 30 == 0;
            if (restart) {
                files.clear();
                series.emplace(folder.path("a.b"), limits);
            }
            if (restart || series->wants_cut(bytes.size(), frame - first)) {
                files = series->begin();
                first = frame;
            }
            ASSERT_LT(frame - first, limits.segment_time.value_or(100));
            series->reserve(bytes.size());
            ASSERT_EQ(write(files[0].fd.get(), bytes.data(), bytes.size()), std::ssize(bytes));
            written += bytes;

            std::set<std::pair<size_t, fs::path>> by_number;
            for (const auto& entry : fs::directory_iterator(folder.path())) {
                ASSERT_LE(entry.file_size(), limits.cut_size());
                by_number.emplace(entry.path().native().size(), entry.path());
            }
            std::string kept;
            for (const auto& member : by_number)
                kept += read_file(member.second);
            ASSERT_TRUE(written.ends_with(kept));
            ASSERT_LE(kept.size(), limits.max_size);
            ASSERT_GE(kept.size(), std::min<uint64_t>(written.size(), *limits.max_size - *limits.cut_size()));
        }
    }
}

TEST(SeriesLimits, MaxSizeImpliesSegments)
{
    EXPECT_EQ(SeriesLimits{.segment_time = 1}.cut_size(), std::nullopt);
    EXPECT_EQ(SeriesLimits{.max_size = 800}.cut_size(), 100);
    EXPECT_EQ(SeriesLimits{.max_size = parse_bytes("1T")}.cut_size(), parse_bytes("1G"));
    EXPECT_EQ((SeriesLimits{.segment_time = 1, .max_size = 800}.cut_size()), 400);
}

TEST(Units, ReadWhatPeopleWrite)
{
    const std::pair<const char*, uint64_t> sizes[] = {{"500M", 500 << 20},   {"2 GiB", 1ULL << 31},
                                                      {"1.5GB", 1500000000}, {"4097", 4097},
                                                      {" 3k ", 3072},        {"1 tb", 1000000000000}};
    for (const auto& [text, bytes] : sizes)
        EXPECT_EQ(parse_bytes(text), bytes) << text;
    const std::pair<const char*, double> times[] = {
        {"60", 60}, {"90s", 90}, {"10 min", 600}, {"10m", 600}, {"1h", 3600}, {"500ms", 0.5}, {"2d", 172800}};
    for (const auto& [text, seconds] : times)
        EXPECT_EQ(parse_seconds(text), seconds) << text;
    for (const char* text :
         {"", " ", "M", "0", "-1", "nan", "inf", "1e99", "1,5", "5 x", "1 2", "1h30m", "0x10"}) {
        EXPECT_FALSE(parse_bytes(text)) << text;
        EXPECT_FALSE(parse_seconds(text)) << text;
    }
}

TEST(Units, PrintedValuesReadBack)
{
    std::mt19937_64 random(1);
    for (int i = 0; i < 2000; ++i) {
        const uint64_t bytes = (1 + random() % 4000) * (i % 2 ? 1000 : 1) << random() % 31;
        EXPECT_EQ(parse_bytes(print_bytes(bytes)), bytes);
        const double seconds = static_cast<double>(1 + random() % 100000) * (i % 2 ? 60 : 0.001);
        EXPECT_EQ(parse_seconds(print_seconds(seconds)), seconds);
    }
}

TEST(Config, AFileSinkRefusesAUrl)
{
    const auto sink = [](const char* path) {
        return fmt::format("sinks: [{{type: file, path: '{}'}}]", path);
    };
    for (const char* url :
         {"rtsp://camera/door", "udp://127.0.0.1:5000", "file:///a.y4m", "HTTP://host/a.mp4"})
        EXPECT_THAT(error_of(sink(url)), HasSubstr("not a URL")) << url;
    for (const char* path : {"12:30.y4m", "./odd://a.y4m"})
        EXPECT_EQ(std::get<FileSinkConfig>(parse(sink(path)).sinks.at(0)).path, path);
}

TEST(StoredConfigurations, Version1KeepsItsTimings)
{
    using enum FileSinkConfig::Timing;
    std::vector<FileSinkConfig::Timing> timings;
    const Config config = load_config(UNGRAIN_SOURCE_DIR "/tests/data/configuration-v1/timing.yaml");
    for (const SinkConfig& sink : config.sinks)
        timings.push_back(std::get<FileSinkConfig>(sink).timing);
    EXPECT_THAT(timings, ElementsAre(Queued, RealTime, Newest));
}

TEST(Config, RefusesLimitsThatMakeNoSense)
{
    const auto error = [](const char* keys) {
        return error_of(fmt::format("sinks: [{{type: file, {}}}]", keys));
    };
    EXPECT_THAT(error("path: a, max_size: lots"), AllOf(HasSubstr("my.yaml:1:"), HasSubstr("such as 500M")));
    EXPECT_THAT(error("path: a, segment_time: 0"), HasSubstr("such as 90s"));
    EXPECT_THAT(error("segment_size: 1G, path: '-'"), HasSubstr("standard output cannot be cut"));
    EXPECT_THAT(error("path: a, max_size: 1G, segment_size: 600M"),
                AllOf(HasSubstr("my.yaml:1:"), HasSubstr("more than half")));
}

} // namespace
} // namespace ungrain::test
