// The library on drivers that offer less than the usual, or than they say.

#include <future>

#include "base/error.h"
#include "isp/chain.h"
#include "isp/frame_copier.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/kernel.h"
#include "tests/shim/fixture.h"
#include "tests/support/eventually.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Limits : public Shim {
protected:
    struct Result {
        std::string picture;
        Meter meter;
    };

    /// One timed frame through a stage.
    static Result process(Device& device, std::string_view stage = "edge")
    {
        const StageType* type = find_stage_type(stage);
        // In code values, so that the stage's own kernels are the only ones.
        Params params(type->table);
        for (const ParamSpec& spec : type->table)
            if (const auto* amount = std::get_if<Amount>(&spec.initial); amount && amount->in_sigma)
                params.set(spec.name, Amount{10});
        Chain chain(device, {{{type, "it", params}}}, kSize);
        const Layout layout = Layout::packed(PixelFormat::I420, kSize);
        SharedBuffer in(device, layout.bytes());
        SharedBuffer out(device, layout.bytes());
        std::ranges::copy(random_bytes(layout.bytes(), 1), in.memory().begin());
        in.to_device();
        chain.set_timing(true);
        chain.enqueue(layout.frame(in.buffer()), layout.frame(out.buffer()));
        out.to_host();
        device.finish();
        return {{out.memory().begin(), out.memory().end()}, chain.costs().front().meter};
    }

    static Result process_on(const std::string& driver)
    {
        pose(driver);
        Device device;
        return process(device);
    }
};

TEST_F(Limits, EveryLimitOnAGroupLeavesThePictureAlone)
{
    const std::string wanted = process_on("mobile").picture;
    // One size, since PoCL compiles anew for each.
    for (const std::string limit : {"row=16", "true_group=20", "registers=16"}) {
        EXPECT_TRUE(process_on("mobile " + limit).picture == wanted) << limit;
        EXPECT_THAT(events(), testing::Contains("group 16")) << limit;
    }
    EXPECT_THAT([] { process_on("mobile true_group=0"); },
                ThrowsMessage<Error>(HasSubstr("-54 from starting the kernel edge")));
}

TEST_F(Limits, KernelsAreTimedWithoutProfilingToo)
{
    const Result usual = process_on("mobile");
    const Result plain = process_on("mobile no_profiling");
    EXPECT_TRUE(plain.picture == usual.picture);
    EXPECT_GT(usual.meter.nanoseconds, 0U);
    EXPECT_GT(plain.meter.nanoseconds, 0U);
}

TEST_F(Limits, AnAbortedKernelIsAnErrorOnce)
{
    pose("mobile aborted");
    Device device;
    EXPECT_THAT([&] { process(device); }, ThrowsMessage<Error>(HasSubstr("-5 from running a kernel")));
    EXPECT_NO_THROW(device.finish());
}

TEST_F(Limits, AnAbortedKernelIsAnErrorWithoutTimingToo)
{
    pose("aborted");
    Device device;
    const Layout layout = Layout::packed(PixelFormat::I420, kSize);
    Buffer in(device, layout.bytes());
    Buffer out(device, layout.bytes());
    FrameCopier copier(device);
    const auto named = ThrowsMessage<Error>(HasSubstr("-5 from running a kernel"));
    copier.enqueue(device.queue(), layout.frame(in), layout.frame(out));
    EXPECT_THAT([&] { device.finish(); }, named);
    copier.enqueue(device.queue(), layout.frame(in), layout.frame(out));
    EXPECT_THAT([&] { device.queue().fence().wait(); }, named);
}

TEST_F(Limits, APassingLackOfResourcesDoesNotShrinkAGroupForGood)
{
    pose("mobile busy=" + scratch.write("busy", ""));
    Device device;
    std::vector<std::string> warnings;
    device.on_warning([&](const std::string& text) { warnings.push_back(text); });
    const Layout layout = Layout::packed(PixelFormat::I420, kSize);
    Buffer in(device, layout.bytes());
    Buffer out(device, layout.bytes());
    FrameCopier copier(device);
    const auto last_group = [&] {
        copier.enqueue(device.queue(), layout.frame(in), layout.frame(out), {.luma = true});
        const std::string last = events().back();
        device.finish();
        return last;
    };

    scratch.write("busy", "x");
    EXPECT_EQ(last_group(), "group 64") << "at the very first launch";
    EXPECT_THAT(warnings, testing::IsEmpty());
    scratch.write("busy", std::string(100, 'x'));
    for (int launch = 0; launch < 10; ++launch)
        EXPECT_EQ(last_group(), "group 16");
    EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("copy_luma in groups of 64")));
    scratch.write("busy", "");
    EXPECT_EQ(last_group(), "group 64");
}

TEST_F(Limits, ACompileDoesNotHoldUpAProgramThatIsReady)
{
    pose("slow_build=" + scratch.path("hold"));
    Device device;
    const ungrain::Program ready(device, "convert.cl");
    scratch.write("hold", "");
    const std::jthread builder([&] { const ungrain::Program other(device, "copy.cl"); });
    EXPECT_TRUE(eventually([&] { return scratch.read("events").find("building") != std::string::npos; }));
    const auto worker = std::async(std::launch::async, [&] { ungrain::Program(device, "convert.cl"); });
    EXPECT_EQ(worker.wait_for(std::chrono::minutes(1)), std::future_status::ready);
    std::filesystem::remove(scratch.path("hold"));
}

TEST_F(Limits, ATileShrinksToTheLocalMemory)
{
    // The least that the embedded profile promises.
    EXPECT_TRUE(process_on("mobile local=1024").picture == process_on("mobile").picture);
}

TEST_F(Limits, TooLittleLocalMemoryIsNamed)
{
    pose("mobile local=512");
    Device device;
    const auto named = ThrowsMessage<Error>(AllOf(HasSubstr("bytes of local memory"), HasSubstr("cpu")));
    for (const StageType* type : stage_types()) {
        if (type->name == "defects") // It needs 12 bytes.
            continue;
        if (type->name != "color_map" && type->name != "edge") { // These need none.
            EXPECT_THAT([&] { process(device, type->name); }, named) << type->name;
        }
    }
    // Also where the host gives no estimate, or a wrong one.
    pose("mobile local=512 kernel_local=513");
    EXPECT_THAT([&] { Kernel(ungrain::Program(device, "edge.cl"), "edge"); }, named);
}

TEST_F(Limits, AGpuThatCannotRunTheKernelsIsPassedOver)
{
    for (const auto& [flaw, words] : {std::pair{"old", "older than OpenCL 1.2"},
                                      {"unavailable", "not available"},
                                      {"no_compiler", "no OpenCL C compiler"}}) {
        pose(std::string("decoy=") + flaw);
        ASSERT_EQ(Device::list().front().name, "decoy");
        EXPECT_TRUE(Device().info().is_cpu) << flaw;
        for (const char* selector : {"gpu", "DECOY"})
            EXPECT_THAT([&] { Device{selector}; },
                        ThrowsMessage<Error>(AllOf(HasSubstr(words), HasSubstr("one of: auto, '"))));
    }
}

TEST_F(Limits, AMissingDeviceNamesWhatToInstall)
{
    EXPECT_THAT([] { Device{"gpu"}; }, ThrowsMessage<Error>(HasSubstr("RUSTICL_ENABLE")));
    pose("mobile");
    EXPECT_THAT([] { Device{"cpu"}; }, ThrowsMessage<Error>(HasSubstr("apt install pocl-opencl-icd")));
    pose("no_device");
    EXPECT_THAT([] { Device{}; }, ThrowsMessage<Error>(AllOf(HasSubstr("'Portable Computing Language'"),
                                                             HasSubstr("RUSTICL_ENABLE"))));
}

TEST_F(Limits, AFailedBuildNamesTheCuresAndQuotesTheCompiler)
{
    EXPECT_THAT([] { process_on("mobile refuse_build"); },
                ThrowsMessage<Error>(AllOf(HasSubstr("could not compile edge.cl"), HasSubstr("kernel cache"),
                                           HasSubstr("'device: cpu'"), HasSubstr("the shim refuses"))));
}

} // namespace
} // namespace ungrain::test
