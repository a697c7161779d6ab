// The programs start whatever has become of the kernel cache, and name memory when that is what they lack.

#include "isp/opencl/device.h"
#include "tests/tools/fixture.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kDaemon = "ungraind --set device=cpu --set 'source={type: file, path: in.y4m}' "
                            "--set 'sinks=[{type: file, path: \"-\"}]' --set chain=[] ";
const std::string kTool = "ungrain replay in.y4m -o - --set device=cpu --set chain=[] ";
const std::string kCache = "export POCL_CACHE_DIR=$PWD/cache TMPDIR=$PWD/tmp; ";

class Start : public Tool {
protected:
    void SetUp() override
    {
        const auto is_pocl = [](const DeviceInfo& info) { return info.platform.starts_with("Portable"); };
        if (std::ranges::none_of(Device::list(), is_pocl))
            GTEST_SKIP() << "this is about PoCL: install pocl-opencl-icd";
        ASSERT_EQ(run("mkdir tmp; " + kCache + kDaemon), 0) << err;
        picture_ = out;
    }

    void expect_a_start(const std::string& command, const std::string& note)
    {
        EXPECT_EQ(run(kCache + command), 0) << command << err;
        EXPECT_TRUE(out == picture_) << command;
        EXPECT_THAT(err, HasSubstr(note)) << command;
    }

    std::string picture_;
};

TEST_F(Start, RecoversFromAnyDamageToTheCache)
{
    for (const std::string damage : {
             "-name '*.bc' -exec truncate -s 0 {} +",
             "-name '*.sum' -exec shred --exact {} +",
             "-type f -exec shred -n 0 -z --exact {} +",
             "-name '*.so' -exec dd if=/dev/zero of={} bs=1 seek=4200 count=64 conv=notrunc ';'",
         }) {
        ASSERT_EQ(run("find cache " + damage), 0);
        expect_a_start(kDaemon, "damaged");
    }
    ASSERT_EQ(run("find cache -name '*.bc' -exec shred --exact {} +"), 0);
    expect_a_start(kTool, "damaged");
    // The power has failed before any checksum was written.
    ASSERT_EQ(run("find cache -name '*.sum' -delete -o -type f -exec truncate -s 0 {} +"), 0);
    expect_a_start(kDaemon, "processed");
}

TEST_F(Start, KeepsASoundCacheAndOthersFiles)
{
    const std::string list = "find cache -name '*.so' -printf '%p %i %T@\\n' | sort";
    ASSERT_EQ(run("(cd cache; mkdir -p ungrain-kernels/AB ungrain-kernels/clips; "
                  "for to in . ungrain-kernels ungrain-kernels/AB ungrain-kernels/clips; do echo x "
                  ">$to/theirs.so; done); " +
                  list),
              0);
    const std::string before = out;
    ASSERT_THAT(before, HasSubstr("copy_luma.so"));
    expect_a_start(kDaemon, "processed");
    EXPECT_THAT(err, Not(HasSubstr("cache")));
    ASSERT_EQ(run(list), 0);
    EXPECT_EQ(out, before);
}

TEST_F(Start, TellsDamageFromAFileThatAnotherProcessHasJustCompiled)
{
    // The lock stands for that process. What it has put in place may be in use, though no seal fits it yet.
    const std::string beside = "flock -s cache/ungrain-kernels ";
    ASSERT_EQ(
        run(R"(find cache -name '*.so' -exec sh -c '{ cat "$0"; echo new; } >new; mv new "$0"' {} ';')"), 0);
    expect_a_start(beside + kDaemon, "processed");
    EXPECT_THAT(err, Not(HasSubstr("damaged")));
    expect_a_start(kDaemon, "processed");
    EXPECT_THAT(err, Not(HasSubstr("damaged"))) << "it is sealed now";
    ASSERT_EQ(run("find cache -name '*.so' -exec truncate -s 0 {} +"), 0);
    expect_a_start(beside + kDaemon, "damaged");
}

TEST_F(Start, DoesWithoutACacheThatCannotBeMade)
{
    // Not even root can make a folder under a file.
    for (const std::string& program : {kDaemon, kTool})
        expect_a_start("POCL_CACHE_DIR=$PWD/in.y4m/cache " + program, scratch.path("tmp"));
}

TEST_F(Start, DoesWithoutACacheThatIsReadOnlyFullOrNoexec)
{
    if (run("unshare -rm mount -t tmpfs none tmp") != 0)
        GTEST_SKIP() << "this needs the right to make a mount namespace";
    for (const auto& [mount, note] : {
             std::pair{"mount --bind -o ro cache cache", "cannot be written"},
             {"mount --bind -o noexec cache cache", "noexec"},
             {"cp -r cache kept; mount -t tmpfs -o size=2M none cache; cp -r kept/* cache; cat /dev/zero "
              ">cache/fill",
              "full"},
         }) {
        scratch.write("start.sh", std::string(mount) + "\n" + kDaemon);
        expect_a_start("rm -rf tmp/*; unshare -rm sh start.sh", note);
    }
}

// The sanitizers reserve terabytes of address space.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_F(Start, NamesMemoryWhenThereIsTooLittle)
{
    // Each limit runs out at another point, up to the first that is enough. Below these, no program loads.
    int failures = 0;
    for (int megabytes = 200; megabytes < 4000; megabytes += 35, ++failures) {
        const int status = run(kCache + "POCL_MAX_PTHREAD_COUNT=2 timeout -s KILL 200 prlimit --as=" +
                               std::to_string(int64_t{megabytes} << 20) + " " + kDaemon);
        if (status == 0)
            break;
        EXPECT_EQ(status, 1) << megabytes << " MB: " << err;
        EXPECT_THAT(err, testing::ContainsRegex("(of|that|when) memory")) << megabytes << " MB";
    }
    EXPECT_GT(failures, 0);
}

TEST_F(Start, NamesMemoryWhenTheFramesAreTooLarge)
{
    scratch.write("large.y4m", "YUV4MPEG2 W16384 H16384 F25:1\nFRAME\n");
    EXPECT_EQ(run(kCache + "truncate -s +384M large.y4m; POCL_MAX_PTHREAD_COUNT=2 prlimit --as=2500000000 "
                           "ungrain replay large.y4m -c fast --set device=cpu -o - >/dev/null"),
              1);
    EXPECT_THAT(err, HasSubstr("of memory"));
}
#endif

} // namespace
} // namespace ungrain::test
