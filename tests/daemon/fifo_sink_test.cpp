// A file sink that writes to a FIFO, and the readers that come and go.

#include "tests/daemon/file_sink_fixture.h"

namespace ungrain::test {
namespace {

TEST_F(FileSinkAlone, EachReaderOfAFifoGetsAStreamOfItsOwnEvenBetweenTwoFrames)
{
    open(make_fifo(), false);
    for (const std::string_view unheard : {"x", "", "x", ""}) {
        send(unheard);
        UniqueFd reader = open_reader();
        send("ab");
        EXPECT_EQ(read_some(reader), y4m("ab"));
        send("c"); // It stays in the pipe.
        reader.reset();
        ASSERT_TRUE(eventually([&] { return sink_->status().trouble == "waiting for a reader"; }));
    }
    EXPECT_EQ(sink_->status().unavailable, 2);
    EXPECT_FALSE(sink_->status().failed);
}

TEST_F(FileSinkAlone, ANewFormatEndsTheStreamOfAFifoAndTheNextReaderGetsAHeader)
{
    for (const bool gap : {false, true}) {
        fs::remove(scratch_ / "fifo");
        open(make_fifo(), false);
        EXPECT_EQ(sink_->status().trouble, "waiting for a reader");
        UniqueFd reader = open_reader();
        send("a");
        EXPECT_EQ(sink_->status().trouble, "");
        sink_->start(kOther);
        send("bc");
        EXPECT_EQ(read_some(reader), y4m("a"));
        char byte = 0;
        EXPECT_EQ(read(reader.get(), &byte, 1), 0);

        reader.reset();
        send(gap ? "x" : "");
        reader = open_reader();
        send("de");
        EXPECT_EQ(read_some(reader), y4m("de", kOther));
    }
}

TEST_F(FileSinkAlone, DoesNotWriteOverAFileThatTookTheFifosPlace)
{
    open(make_fifo(), false);
    fs::remove(scratch_ / "fifo");
    scratch_.write("fifo", "notes");
    send("a");
    EXPECT_EQ(scratch_.read("fifo"), "notes");
    EXPECT_THAT(sink_->status().trouble, HasSubstr("no longer a FIFO"));
}

TEST_F(FileSinkAlone, ABlockedWriteDropsWholeFramesAndCountsThem)
{
    constexpr Format kLarge{.size = {1024, 768}, .rate = Ratio{10, 1}}; // More than a pipe holds.
    open(make_fifo(), false);
    const UniqueFd reader = open_reader();
    sink_->start(kLarge);
    const std::string values = "abcdefghijklmnopqrst";
    for (const char value : values)
        offer(value);
    EXPECT_EQ(sink_->status().too_slow, 4);
    ASSERT_TRUE(eventually([&] { return sink_->status().trouble == "the reader is not taking frames"; }));

    std::string stream;
    ASSERT_TRUE(eventually([&] {
        stream += read_some(reader);
        return all_counted();
    }));
    EXPECT_TRUE(stream + read_some(reader) == y4m(values.substr(0, 16), kLarge));
    EXPECT_EQ(sink_->status().trouble, "");
}

TEST_F(FileSinkAlone, ASlowReaderGetsTheNewestFrame)
{
    for (const bool lossless : {false, true}) {
        fs::remove(scratch_ / "fifo");
        make_fifo();
        const UniqueFd reader = open_reader();
        open("fifo", lossless, {}, Timing::Newest);
        send("a");
        for (const char value : std::string_view("bcdefghijklmnopqrstuvwxyz")) {
            sink_->wait_for_room({});
            offer(value);
        }
        std::string stream;
        ASSERT_TRUE(eventually([&] {
            stream += read_some(reader);
            return all_counted();
        }));
        EXPECT_EQ(stream + read_some(reader), y4m("az"));
        EXPECT_EQ(sink_->status().too_slow, 24);
    }
}

TEST_F(FileSinkAlone, AReaderThatOverlapsTheLastGetsAStreamOfItsOwn)
{
    open(make_fifo(), false);
    fs::create_hard_link(scratch_ / "fifo", scratch_ / "original");
    UniqueFd reader = open_reader();
    for (int i = 0; i < 3; ++i) {
        send("a");
        UniqueFd next = open_reader();
        send("b");
        EXPECT_EQ(read_some(next), "");
        EXPECT_EQ(read_some(reader), y4m("ab"));
        send("c"); // It stays in the pipe.
        reader = std::move(next);
        ASSERT_TRUE(eventually([&] { return sink_->status().trouble == "waiting for a reader"; }));
    }
    sink_.reset();
    EXPECT_EQ(fs::hard_link_count(scratch_ / "fifo"), 2);
    EXPECT_EQ(count_files(), 2);
}

TEST_F(FileSinkAlone, AStalledReaderGivesWayToTheNext)
{
    constexpr Format kLarge{.size = {1024, 768}, .rate = Ratio{10, 1}}; // More than a pipe holds.
    for (const auto& [timing, format] : {std::pair{Timing::Queued, kLarge}, {Timing::Newest, kFormat}}) {
        fs::remove(scratch_ / "fifo");
        make_fifo();
        const UniqueFd stalled = open_reader();
        open("fifo", false, {}, timing);
        sink_->start(format);
        const UniqueFd next = open_reader();
        const std::string wanted = y4m("a", format);
        std::string stream;
        ASSERT_TRUE(eventually([&] {
            offer('a');
            stream += read_some(next);
            return stream.size() >= wanted.size();
        }));
        EXPECT_TRUE(stream.starts_with(wanted));
    }
}

} // namespace
} // namespace ungrain::test
