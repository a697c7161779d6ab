#include <optional>

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "base/unique_fd.h"
#include "settings/control_socket.h"
#include "tests/support/eventually.h"
#include "tests/support/process.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Plays systemd's part of the notify protocol.
class Notify : public testing::Test {
protected:
    void start(const std::string& yaml)
    {
        ASSERT_EQ(SocketAddress(scratch_ / "notify").bind(manager_.get()), 0);
        scratch_.write("c.yaml", "chain: []\n" + yaml);
        daemon_.emplace(scratch_, "env NOTIFY_SOCKET=$PWD/notify WATCHDOG_USEC=200000 ungraind -c c.yaml");
    }

    /// Reads up to the next message that starts so.
    [[nodiscard]] bool hears(std::string_view start)
    {
        return eventually([&] {
            char message[4096] = {};
            if (recv(manager_.get(), message, sizeof message - 1, MSG_DONTWAIT) <= 0)
                return false;
            heard_.append(message).push_back('\n');
            return std::string_view(message).starts_with(start);
        });
    }

    void expect_clean_stop()
    {
        daemon_->signal(SIGTERM);
        EXPECT_TRUE(hears("STOPPING=1"));
        manager_.reset(); // Its queue is short, and a full one would block the daemon.
        EXPECT_EQ(daemon_->wait(), 0) << scratch_.read("log");
    }

    Scratch scratch_;
    UniqueFd manager_{socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
    std::optional<Process> daemon_;
    std::string heard_;
};

TEST_F(Notify, IsReadyAndFeedsTheWatchdogWhileItWaitsForACamera)
{
    start("source: {camera: no such camera}\nsinks: []");
    for (const char* message : {"STATUS=waiting for a camera", "READY=1", "WATCHDOG=1"})
        ASSERT_TRUE(hears(message)) << scratch_.read("log");
    expect_clean_stop();
}

TEST_F(Notify, IsReadyAgainEvenAfterAFailedReload)
{
    start("source: {type: pattern, size: 64x48}\nsinks: []");
    ASSERT_TRUE(hears("READY=1")) << scratch_.read("log");
    scratch_.write("c.yaml", "chain: nonsense");
    daemon_->signal(SIGHUP);
    ASSERT_TRUE(hears("RELOADING=1\nMONOTONIC_USEC="));
    ASSERT_TRUE(hears("READY=1"));
    expect_clean_stop();
}

TEST_F(Notify, StartsNoStopTimeoutWhileTheEndOfAClipWaitsForItsReader)
{
    scratch_.write("in.y4m", "YUV4MPEG2 W64 H48\nFRAME\n" + std::string(64 * 48 * 3 / 2, 'x'));
    ASSERT_EQ(mkfifo((scratch_ / "fifo").c_str(), 0600), 0);
    start("source: {type: file, path: in.y4m}\nsinks: [{type: file, path: fifo}]");
    ASSERT_TRUE(hears("STATUS=stopping")) << scratch_.read("log");
    ASSERT_TRUE(hears("WATCHDOG=1"));
    ASSERT_THAT(heard_, Not(HasSubstr("STOPPING=1")));
    expect_clean_stop();
}

} // namespace
} // namespace ungrain::test
