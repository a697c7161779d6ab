#include "daemon/sinks/stream/watched_feed.h"

#include <gtest/gtest.h>

namespace ungrain::test {
namespace {

using namespace std::chrono_literals;

struct ScriptedFeed final : Feed {
    int fd() const override { return -1; }
    Progress poll() override { return progress; }
    void push(std::shared_ptr<const uint8_t>, std::chrono::nanoseconds, bool) override {}
    void end() override {}
    std::vector<Chunk> take() override { return {}; }

    Progress progress;
};

/// Whether it is called stalled within a minute, if `step` moves it on before each look.
bool stalls(auto step, Clock::duration between_looks = 100ms, bool patient = false)
{
    WatchedFeed watched(std::make_unique<ScriptedFeed>(), patient);
    try {
        for (auto now = Clock::now(), end = now + 1min; now < end; now += between_looks) {
            step(static_cast<ScriptedFeed&>(watched.feed()).progress);
            watched.look(now);
        }
    } catch (const Error&) {
        return true;
    }
    return false;
}

TEST(WatchedFeed, OneThatTakesNothingOrGivesNothingHasStalled)
{
    EXPECT_TRUE(stalls([](Feed::Progress&) {}));
    EXPECT_TRUE(stalls([](Feed::Progress& now) { now = {.hungry = true, .given = now.given + 1}; }));
}

TEST(WatchedFeed, OneThatIsSlowOrIdleOrFrozenWithTheProcessHasNot)
{
    int looks = 0;
    EXPECT_FALSE(stalls([&](Feed::Progress& now) { now.given = now.done = ++looks / 40; }));
    EXPECT_FALSE(stalls([](Feed::Progress& now) { now = {.hungry = true, .given = 2}; }));
    EXPECT_FALSE(stalls([](Feed::Progress&) {}, 20s));
    EXPECT_FALSE(stalls([](Feed::Progress&) {}, 100ms, true));
}

} // namespace
} // namespace ungrain::test
