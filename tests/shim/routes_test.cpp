#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <cstdarg>

#include "base/error.h"
#include "isp/frame_copier.h"
#include "isp/opencl/dma_buf.h"
#include "tests/shim/fixture.h"

/// Puts the cache calls, which a memfd refuses, among the shim's events.
extern "C" int ioctl(int fd, unsigned long request, ...) noexcept
{
    va_list arguments;
    va_start(arguments, request);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    if (request != DMA_BUF_IOCTL_SYNC)
        return static_cast<int>(::syscall(SYS_ioctl, fd, request, argument));
    const auto flags = static_cast<dma_buf_sync*>(argument)->flags;
    std::ofstream(std::getenv("UNGRAIN_SHIM_LOG"), std::ios::app)
        << (flags == (DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ) ? "sync start\n"
            : flags == (DMA_BUF_SYNC_END | DMA_BUF_SYNC_READ) ? "sync end\n"
                                                              : "sync other\n");
    return 0;
}

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr size_t kBytes = 32768;
// 1024 bytes of luma at the start, and 512 of chroma far behind.
constexpr Layout kLayout{PixelFormat::Nv12, {32, 32}, 32, 32, 16384};

bool cached(std::span<const uint8_t>)
{
    return false;
}

bool uncached(std::span<const uint8_t>)
{
    return true;
}

auto open_descriptors()
{
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

class Routes : public Shim {
protected:
    /// One buffer of a camera's and one of a display's, and a kernel between them.
    struct Rig {
        explicit Rig(Device& on, SpeedTest slow = cached)
            : device(on), from_camera(on, Importer::Use::Read, slow),
              to_display(on, Importer::Use::Write, slow), input(camera_fd.get(), from_camera),
              output(to_display.wrap(display.memory(), display_fd.get())), copier(on)
        {
            input.use(kLayout.chroma_offset, 512);
            input.use(0, 1024);
        }

        void expect_a_frame_to_pass(unsigned seed)
        {
            std::ranges::copy(random_bytes(kBytes, seed), camera.memory().begin());
            input.begin_access();
            copier.enqueue(device.queue(), kLayout.frame(input.buffer()), kLayout.frame(output.buffer()));
            output.to_host();
            device.finish();
            input.end_access();
            const auto same = [this](size_t offset, size_t size) {
                return std::ranges::equal(camera.memory().subspan(offset, size),
                                          display.memory().subspan(offset, size));
            };
            EXPECT_TRUE(same(0, 1024) && same(kLayout.chroma_offset, 512)) << "seed " << seed;
        }

        Device& device;
        UniqueFd camera_fd = make_memfd(kBytes), display_fd = make_memfd(kBytes);
        Mapping camera{camera_fd.get(), kBytes}, display{display_fd.get(), kBytes};
        Importer from_camera, to_display;
        DmaBuf input;
        SharedBuffer output;
        FrameCopier copier;
    };
};

TEST_F(Routes, FramesTakeTheBestThatWorksAndTheHopSaysWhy)
{
    const struct {
        const char* driver;
        Route route;
        const char* reason;
    } cases[] = {
        {"khronos arm", Route::Khronos, "no copy"},
        {"intel separate", Route::Khronos, "no copy"},
        {"arm", Route::Arm, "no copy"},
        {"old_arm", Route::Arm, "no copy"},
        {"opaque_fd", Route::HostPointer, "shares the host's memory"},
        {"khronos opencl_1_2", Route::HostPointer, "shares the host's memory"},
        {"separate", Route::Copy, "memory of its own"},
        {"khronos arm refuse_khronos", Route::Arm, "refused the Khronos import: OpenCL error -59"},
        {"khronos refuse_acquire", Route::HostPointer, "-5 from clEnqueueAcquire"},
        {"arm refuse_arm separate", Route::Copy, "-59 from clImportMemoryARM; the device has memory"},
        {"khronos arm refuse_khronos refuse_arm refuse_host_pointer", Route::Copy,
         "refused the host pointer"},
    };
    for (const auto& [driver, route, reason] : cases) {
        SCOPED_TRACE(driver);
        pose(driver);
        events();
        Device device;
        const auto descriptors = open_descriptors();
        {
            Rig rig(device);
            for (unsigned seed = 0; seed < 3; ++seed)
                rig.expect_a_frame_to_pass(seed);
            EXPECT_EQ(rig.from_camera.hop().copies, route == Route::Copy ? 1 : 0);
            EXPECT_EQ(rig.to_display.hop().copies, route == Route::Copy ? 2 : 0);
            for (const Hop& hop : {rig.from_camera.hop(), rig.to_display.hop()}) {
                EXPECT_EQ(hop.route, to_string(route));
                EXPECT_THAT(hop.reason, HasSubstr(reason));
            }
            if (rig.output.imported()) {
                EXPECT_THAT(events(), Contains(testing::StartsWith("import")).Times(2)) << "once a buffer";
            }
        }
        EXPECT_EQ(open_descriptors(), descriptors);
    }
}

TEST_F(Routes, AnImportIsReleasedBeforeTheWaitEndsAndTheCpuLeavesItAlone)
{
    pose("khronos");
    Device device;
    Rig rig(device, uncached);
    events();
    rig.expect_a_frame_to_pass(1);
    EXPECT_THAT(events(), ElementsAre("acquire", "acquire", "release", "release", "finish"));

    rig.copier.enqueue(device.queue(), kLayout.frame(rig.input.buffer()), kLayout.frame(rig.output.buffer()));
    device.queue().fence().wait();
    EXPECT_THAT(events(), ElementsAre("acquire", "acquire", "release", "release"));
}

TEST_F(Routes, UncachedMemoryIsReadOnceAndInOrderBetweenCacheCalls)
{
    Device device;
    events();
    Rig rig(device, uncached);
    EXPECT_EQ(rig.from_camera.hop().describe(),
              "copy (the buffers are uncached, and filters read each sample many times)");
    EXPECT_EQ(rig.to_display.hop().copies, 0);
    EXPECT_THAT(events(), ElementsAre("sync start", "sync end")) << "around the timed read";
    rig.expect_a_frame_to_pass(1);
    EXPECT_THAT(events(), ElementsAre("sync start", "write 0 1024", "write 16384 512", "finish", "sync end"));

    rig.input.use(512, 16000); // Planes may overlap, as U and V do.
    rig.expect_a_frame_to_pass(2);
    EXPECT_THAT(events(), ElementsAre("sync start", "write 0 16896", "finish", "sync end"));
}

TEST_F(Routes, ALateRefusalLeavesTheEarlierBuffersWorking)
{
    pose("khronos separate");
    Device device;
    Rig rig(device);
    pose("khronos separate refuse_khronos");
    const DmaBuf second(make_memfd(kBytes).get(), rig.from_camera);
    EXPECT_THAT(rig.from_camera.hop().describe(), HasSubstr("copy (the device refused the Khronos import"));
    rig.expect_a_frame_to_pass(1);
}

TEST_F(Routes, ADisplayThatExportsNothingGetsAHostPointer)
{
    pose("arm");
    Device device;
    const Mapping mapping(make_memfd(kBytes).get(), kBytes);
    Importer importer(device, Importer::Use::Write);
    EXPECT_EQ(importer.wrap(mapping.memory(), -1).route(), Route::HostPointer);
    EXPECT_THAT(importer.hop().reason, HasSubstr("no dma-buf for the Arm import"));
}

TEST_F(Routes, IntelsGpuReachesADisplayThroughOurOwnMemory)
{
    for (const char* driver : {"intel_gpu", "intel_gpu intel", "intel_gpu refuse_host_pointer"}) {
        SCOPED_TRACE(driver);
        pose(driver);
        Device device;
        device.set_schedule(find_schedule("cpu"));
        Rig rig(device);
        rig.expect_a_frame_to_pass(1);
        EXPECT_EQ(rig.to_display.hop().describe(),
                  "copy (this GPU's driver cannot safely write a display's buffers)");
    }
}

TEST_F(Routes, AUsbCamerasBuffersSkipTheArmImport)
{
    pose("arm");
    Device device;
    const UniqueFd fd = make_memfd(kBytes);
    const Mapping mapping(fd.get(), kBytes);
    for (const auto& [exporter, route] : {std::pair{"videobuf2_vmalloc", Route::HostPointer},
                                          {"videobuf2_dma_contig", Route::Arm},
                                          {"system", Route::Arm}}) {
        scratch.write(std::to_string(fd.get()),
                      std::string("pos:\t0\nsize:\t32768\nexp_name:\t") + exporter + "\n");
        Importer importer(device, Importer::Use::Read, cached, scratch.path());
        EXPECT_EQ(importer.wrap(mapping.memory(), fd.get()).route(), route) << exporter;
    }
}

TEST_F(Routes, ADriverThatCopiesAHostPointerIsFoundOut)
{
    pose("shadow");
    Device device;
    Rig rig(device);
    rig.expect_a_frame_to_pass(1);
    for (const Hop& hop :
         {rig.from_camera.hop(), rig.to_display.hop(), hop_of(SharedBuffer(device, kBytes))}) {
        EXPECT_EQ(hop.describe(), "host pointer (the driver works on a copy of the host's memory)");
        EXPECT_EQ(hop.copies, 1);
    }
}

TEST_F(Routes, AForcedRouteIsTakenOrIsAnError)
{
    for (const Route route : {Route::Khronos, Route::Arm, Route::HostPointer, Route::Copy}) {
        SCOPED_TRACE(to_string(route));
        pose("khronos arm");
        Device device;
        device.force_route(route);
        Rig rig(device, uncached);
        rig.expect_a_frame_to_pass(1);
        EXPECT_EQ(rig.from_camera.hop().route, to_string(route));
        EXPECT_EQ(rig.output.route(), route);
        if (route == Route::Copy)
            continue;
        pose("khronos arm refuse_khronos refuse_arm refuse_host_pointer");
        EXPECT_THAT([&] { Rig{device}; },
                    ThrowsMessage<ConfigError>(AllOf(HasSubstr("refused"), HasSubstr("'route' to auto"))));
    }
}

TEST_F(Routes, AHeapHelpsWhereTheCpuReadsUncachedMemory)
{
    const auto helps = [](const char* driver, SpeedTest slow) {
        pose(driver);
        Device device;
        return heap_would_help(device, make_memfd(kBytes).get(), slow);
    };
    EXPECT_TRUE(helps("", uncached));
    EXPECT_TRUE(helps("separate", uncached));
    EXPECT_TRUE(helps("arm refuse_arm", uncached));
    EXPECT_FALSE(helps("arm", uncached));
    EXPECT_FALSE(helps("", cached));
}

TEST_F(Routes, AHeapThatIsMissingOrRefusesIsNamed)
{
    const auto allocate = [this] { allocate_from_heap(kBytes, scratch.path()); };
    EXPECT_THAT(allocate, ThrowsMessage<Error>(HasSubstr("no contiguous heap")));
    scratch.write("linux,cma", "");
    EXPECT_THAT(allocate, ThrowsMessage<Error>(HasSubstr("linux,cma: Inappropriate ioctl")));
}

} // namespace
} // namespace ungrain::test
