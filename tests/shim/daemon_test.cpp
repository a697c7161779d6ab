// The daemon on devices that fail.

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <thread>

#include "tests/shim/fixture.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;

/// Plays systemd, with a watchdog that wants feeding every 0.2 s.
class Daemon : public Shim {
protected:
    void SetUp() override
    {
        Shim::SetUp();
        scratch.write("c.yaml", "source: {type: pattern, size: 64x48}\nchain: []\nsinks: []\n");
        sockaddr_un address{.sun_family = AF_UNIX};
        scratch.path("notify").copy(address.sun_path, sizeof address.sun_path - 1);
        ASSERT_EQ(::bind(manager_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    }
    void TearDown() override { stop(); }

    void start()
    {
        thread_ = std::jthread([this] {
            status_ = run("NOTIFY_SOCKET=$PWD/notify WATCHDOG_USEC=200000 "
                          "sh -c 'echo $$ >pid; exec ungraind -c c.yaml'");
        });
    }
    void stop()
    {
        if (const std::string pid = scratch.read("pid"); thread_.joinable() && !pid.empty())
            ::kill(std::stoi(pid), SIGKILL);
        thread_ = {};
    }

    /// Whether such a message comes before a silence of this length.
    bool hears(std::string_view start, std::chrono::milliseconds silence = std::chrono::minutes(4)) const
    {
        pollfd request{manager_.get(), POLLIN, 0};
        while (::poll(&request, 1, static_cast<int>(silence.count())) > 0) {
            char message[4096] = {};
            if (::recv(manager_.get(), message, sizeof message - 1, 0) > 0 &&
                std::string_view(message).starts_with(start))
                return true;
        }
        return false;
    }

    UniqueFd manager_{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
    int status_ = 0;
    std::jthread thread_;
};

TEST_F(Daemon, AHungDeviceStarvesTheWatchdog)
{
    pose("hang=trigger");
    start();
    ASSERT_TRUE(hears("READY=1"));
    ASSERT_TRUE(hears("WATCHDOG=1"));
    scratch.write("trigger", "");
    for (int feeds = 0; hears("WATCHDOG=1", std::chrono::seconds(1)); ++feeds)
        ASSERT_LT(feeds, 1000) << "it is still being fed";
    std::filesystem::remove(scratch.path("trigger"));
    EXPECT_TRUE(hears("WATCHDOG=1")) << "the daemon had died";
}

TEST_F(Daemon, AnErrorOfTheDeviceEndsIt)
{
    pose("fail=trigger");
    start();
    ASSERT_TRUE(hears("READY=1"));
    scratch.write("trigger", "");
    thread_.join();
    EXPECT_EQ(status_, 1);
    EXPECT_THAT(err, HasSubstr("OpenCL error -5 from waiting for the device"));
}

TEST_F(Daemon, TimesOnlyASampleOfFrames)
{
    pose("timing");
    ASSERT_EQ(run("ungraind -c c.yaml --frames 200 --set source.fps=240"), 0) << err;
    const auto launches = events();
    const auto timed = std::ranges::count(launches, "timed");
    EXPECT_GT(timed, 0);
    EXPECT_LT(4 * timed, std::ranges::count(launches, "untimed"));
    EXPECT_THAT(err, HasSubstr("stage copy: "));
}

TEST_F(Daemon, CompilesEveryKernelBeforehand)
{
    ASSERT_EQ(run("POCL_CACHE_DIR=$PWD/cache ungraind -c c.yaml --compile && find cache -name '*.so'"), 0)
        << err;
    for (const char* kernel : {"copy_luma", "copy_chroma", "halve_chroma", "from_rgb", "to_xrgb"})
        EXPECT_THAT(out, HasSubstr(std::string(kernel) + ".so"));
}

TEST_F(Daemon, MovesToAGpuThatComesLate)
{
    // A /dev of its own, where the GPU's node can appear.
    scratch.write("late.sh", R"(
        mkdir real && mount --rbind /dev real && mount -t tmpfs dev /dev || exit 77
        for node in null zero urandom; do touch /dev/$node; mount --bind real/$node /dev/$node; done
        await() { for i in $(seq 2400); do grep -q "$1" log && return; sleep 0.1; done; }
        : >log
        ungraind -c c.yaml 2>>log &
        await processing
        touch gpu; mkdir /dev/dri; touch /dev/dri/renderD128
        await 'mobile schedule'
        kill $!; wait $!)");
    if (run("unshare -rm true") != 0)
        GTEST_SKIP() << "this needs the right to make a mount namespace";
    pose("late_gpu=gpu");
    const int status = run("unshare -rm sh late.sh");
    if (status == 77)
        GTEST_SKIP() << "this needs the right to mount";
    EXPECT_EQ(status, 0);
    EXPECT_THAT(scratch.read("log"), testing::ContainsRegex("cpu schedule.*starting again.*mobile schedule"));
}

TEST_F(Daemon, RefusesARouteThatTheDeviceLacks)
{
    pose("arm");
    EXPECT_EQ(run("ungraind -c c.yaml --frames 1 --set route=arm"), 0) << err;
    EXPECT_EQ(run("ungraind -c c.yaml --frames 1 --set route=khronos"), 78);
    EXPECT_THAT(err, HasSubstr("Set 'route' to one of: auto, arm, host_pointer, copy"));
}

} // namespace
} // namespace ungrain::test
