#include <gtest/gtest.h>

#include "base/error.h"
#include "daemon/sources/camera/buffers.h"
#include "isp/chain.h"
#include "settings/config.h"
#include "tests/daemon/camera_memory.h"

namespace ungrain::test {
namespace {

using enum PixelFormat;
using Locations = std::vector<CameraBuffers::Location>;

std::shared_ptr<CameraBuffers> wrap(Size size, PixelFormat format, const Locations& locations)
{
    auto buffers = std::make_shared<CameraBuffers>(device(), Format{.size = size, .input = format});
    buffers->add(locations);
    return buffers;
}

/// A picture, and what a chain makes of it when it is packed. The chain looks at each sample's neighbours, so
/// it would show padding that it took for one.
class Scene {
public:
    explicit Scene(Size size)
        : picture(make_picture(size, Content::Static, 1)),
          chain_(device(), parse_config("chain: [{edge: {gain: 1, threshold: 0}}]", "test").chain, size)
    {
        DeviceFrame packed(size);
        packed.write(picture);
        expected_ = filter(packed.frame());
        EXPECT_FALSE(expected_ == picture);
    }

    bool comes_out_of(CameraBuffers& buffers)
    {
        const Lease<InputBuffer> lease = buffers.lend(0, {});
        return filter(lease->enqueue_upload()) == expected_;
    }

    const Picture picture;

private:
    Picture filter(const Frame& in)
    {
        DeviceFrame out(in.size);
        chain_.enqueue(in, out.frame());
        return out.read();
    }

    Chain chain_;
    Picture expected_;
};

TEST(CameraLayout, PaddedRowsGiveTheOutputOfPackedOnes)
{
    constexpr Size kSize{1280, 1080};
    constexpr size_t kStride = 1920;
    Scene scene(kSize);
    const CameraMemory memory(kStride * 1620);
    const auto buffers = wrap(kSize, Nv12, {{memory.fd(), 0, kStride}});
    memory.paint(scene.picture[0], 0, kStride);
    memory.paint_interleaved_chroma(scene.picture, kStride * 1080, kStride);
    EXPECT_TRUE(scene.comes_out_of(*buffers));
}

TEST(CameraLayout, ChromaMayStartLateOrHaveItsOwnDescriptor)
{
    constexpr Size kSize{1920, 1080};
    constexpr size_t kStride = 1920;
    constexpr size_t kLate = kStride * 1088;
    Scene scene(kSize);
    const CameraMemory first(kLate + kStride * 544);
    const CameraMemory second(kStride * 540);
    const auto shared = wrap(kSize, Nv12, {{first.fd(), 0, kStride}, {first.fd(), kLate}});
    const auto apart = wrap(kSize, Nv12, {{first.fd(), 0, kStride}, {second.fd(), 0}});

    first.paint(scene.picture[0], 0, kStride);
    second.paint_interleaved_chroma(scene.picture, 0, kStride);
    EXPECT_TRUE(scene.comes_out_of(*apart));
    first.paint_interleaved_chroma(scene.picture, kLate, kStride);
    EXPECT_TRUE(scene.comes_out_of(*shared));
}

TEST(CameraLayout, Nv12AndI420GiveOneOutput)
{
    constexpr Size kSize{642, 48};
    constexpr size_t kU = size_t{704} * 48;
    constexpr size_t kV = kU + size_t{352} * 24;
    Scene scene(kSize);
    const CameraMemory nv12(kU * 3 / 2);
    nv12.paint(scene.picture[0], 0, 704);
    nv12.paint_interleaved_chroma(scene.picture, kU, 704);
    const CameraMemory i420(kU * 3 / 2);
    i420.paint(scene.picture[0], 0, 704);
    i420.paint(scene.picture[1], kU, 352);
    i420.paint(scene.picture[2], kV, 352);

    EXPECT_TRUE(scene.comes_out_of(*wrap(kSize, Nv12, {{nv12.fd(), 0, 704}, {nv12.fd(), kU}})));
    EXPECT_TRUE(
        scene.comes_out_of(*wrap(kSize, I420, {{i420.fd(), 0, 704}, {i420.fd(), kU}, {i420.fd(), kV}})));
    EXPECT_TRUE(scene.comes_out_of(*wrap(kSize, I420, {{i420.fd(), 0, 704}})));
}

TEST(CameraLayout, ABufferComesBackWhenItsLeaseEnds)
{
    const CameraMemory memory(4096);
    const auto buffers = wrap({42, 10}, Nv12, {{memory.fd(), 128, 64}});
    Lease<InputBuffer> lease = buffers->lend(0, {});
    EXPECT_EQ(buffers->collect(), 0);
    lease = {};
    EXPECT_EQ(buffers->collect(), 1);
}

TEST(CameraLayout, PlanesThatDoNotFitAreRefused)
{
    constexpr Size kSize{42, 10};
    const CameraMemory memory(4096);
    const int fd = memory.fd();
    EXPECT_THROW(wrap(kSize, Nv12, {{fd, 0, 64}, {fd, 4096 - 64}}), Error);
    EXPECT_THROW(wrap(kSize, Nv12, {{fd, 0, 0}}), Error);
    EXPECT_THROW(wrap(kSize, Yuyv, {{fd, 0, 64}}), Error);
    EXPECT_THROW(wrap(kSize, I420, {{fd, 0, 64}, {fd, 640}}), Error);
    EXPECT_THROW(wrap(kSize, Nv12, {}), Error);
    const auto buffers = wrap(kSize, Nv12, {{fd, 0, 64}});
    EXPECT_THROW(buffers->lend(0, {}, {4096 - buffers->end_of(0, 0) + 1}), Error);
    EXPECT_NO_THROW(buffers->lend(0, {}, {4096 - buffers->end_of(0, 0)}));
}

} // namespace
} // namespace ungrain::test
