#include <sys/socket.h>

#include <gmock/gmock.h>

#include "daemon/sinks/taps/stream_tap.h"
#include "media/recording/side_file.h"
#include "tests/support/eventually.h"
#include "tests/support/scratch.h"
#include "tests/support/test_device.h"

namespace ungrain::test {
namespace {

using namespace recording;
using namespace std::chrono_literals;

constexpr Size kSize{320, 240};

class StreamTap : public testing::Test {
protected:
    struct Received {
        std::vector<uint64_t> frames;
        uint64_t lost = 0;
        std::vector<size_t> chains_before; ///< How many frames had come.
        std::string reason;
    };

    void open(const TapRequest& request, std::chrono::milliseconds patience = 1h)
    {
        int ends[2];
        ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
        client.reset(ends[0]);
        tap = make_tap(device(), {kSize}, request, UniqueFd(ends[1]), patience);
    }

    /// As the worker does it, at 10 frames a second.
    void offer(int count)
    {
        for (int i = 0; i < count; ++i, ++offered)
            tap->submit(tap->acquire(), {offered, static_cast<int64_t>(offered + 50) * 100'000'000}, chain);
    }

    Received receive() const
    {
        std::string stream;
        char bytes[65536];
        for (ssize_t count = 0; (count = read(client.get(), bytes, sizeof bytes)) > 0;)
            stream.append(bytes, count);
        EXPECT_TRUE(stream.starts_with("{\"ok\":true}\n"));

        Received got;
        for (size_t at = stream.find('\n') + 1; at < stream.size();) {
            const size_t end = stream.find('\n', at);
            const Line line = parse_line(std::string_view(stream).substr(at, end - at));
            at = end + 1;
            if (const auto* info = std::get_if<FrameInfo>(&line)) {
                EXPECT_EQ(info->sequence, got.frames.size() + got.lost);
                got.frames.push_back(info->sequence);
                at += kSize.area() * 3 / 2;
            } else if (const auto* lost = std::get_if<Lost>(&line)) {
                EXPECT_EQ(lost->first.sequence, got.frames.size() + got.lost);
                got.lost += lost->count;
            } else if (std::holds_alternative<ChainState>(line)) {
                got.chains_before.push_back(got.frames.size());
            } else if (const auto* last = std::get_if<End>(&line)) {
                got.reason = last->reason;
            }
        }
        return got;
    }

    UniqueFd client;
    std::shared_ptr<Tap> tap;
    std::shared_ptr<const LiveChain> chain = std::make_shared<LiveChain>();
    uint64_t offered = 0;
};

TEST_F(StreamTap, EndsAtWhicheverLengthComesFirst)
{
    const std::pair<TapRequest, size_t> cases[] = {
        {{.frames = 4, .seconds = 9}, 4},
        {{.frames = 9, .seconds = 0.3}, 3},
        {{.seconds = 1e-9}, 1},
        {{.kind = TapRequest::Kind::OutputSnapshot}, 1},
    };
    for (const auto& [request, frames] : cases) {
        offered = 0;
        open(request);
        offer(12);
        EXPECT_FALSE(tap->wants_more());
        const Received got = receive();
        EXPECT_EQ(got.frames.size(), frames);
        EXPECT_EQ(got.reason, kComplete);
        EXPECT_TRUE(eventually([&] { return tap->stopped(); }));
    }
}

TEST_F(StreamTap, StatesEachChainAndTheReasonToAClientThatOnlyListens)
{
    open({});
    shutdown(client.get(), SHUT_WR);
    offer(3);
    chain = std::make_shared<LiveChain>(LiveChain{.preview = Preview::Split});
    offer(2);
    tap->stop("the camera has gone");
    offer(1);
    const Received got = receive();
    EXPECT_EQ(got.frames.size(), 5U);
    EXPECT_THAT(got.chains_before, testing::ElementsAre(0, 3));
    EXPECT_EQ(got.reason, "the camera has gone");
}

TEST_F(StreamTap, ASlowClientIsToldOfEveryFrameThatItLoses)
{
    open({});
    offer(5000);
    tap->stop("enough");
    const Received got = receive();
    EXPECT_LT(got.frames.size(), 200U);
    EXPECT_EQ(got.frames.size() + got.lost, 5000U);
}

TEST_F(StreamTap, AClientThatLeavesEndsItWithOrWithoutFrames)
{
    for (const int frames : {0, 100}) {
        open({});
        offer(frames);
        client.reset();
        tap->wait_for_room({});
        EXPECT_TRUE(eventually([&] { return tap->stopped(); }));
        EXPECT_FALSE(tap->wants_more());
    }
}

TEST_F(StreamTap, ASilentClientHoldsUpNeitherTheWorkerNorTheEnd)
{
    open({}, 20ms);
    for (int i = 0; i < 200; ++i) {
        tap->wait_for_room({});
        offer(1);
    }
    EXPECT_TRUE(eventually([&] { return tap->stopped(); }));

    open({});
    offer(200);
    EXPECT_FALSE(tap->stopped());
    tap.reset();
}

} // namespace
} // namespace ungrain::test
