#include "isp/opencl/mapping.h"
#include "tests/library/caller.h"
#include "tests/shim/fixture.h"

namespace ungrain::test {
namespace {

class LibraryRoutes : public Shim {};

TEST_F(LibraryRoutes, DmaBufsGiveTheBytesOfHostMemoryOnEveryRoute)
{
    const Frames frames = noisy_frames(6, kSize);
    const Layout tight = Layout::packed(PixelFormat::I420, kSize);
    const Layout padded = Layout::padded(PixelFormat::I420, kSize, 48);
    constexpr size_t kBytes = 4096, kOffset = 64;
    for (const char* yaml : {"chain: [temporal]", kLateChain}) {
        pose("");
        const Frames expected = filter(open_context(yaml), frames, kSize);
        for (const auto& [words, route, copies] : {std::tuple("khronos", "Khronos", 0U),
                                                   {"arm", "Arm", 0U},
                                                   {"", "host pointer", 0U},
                                                   {"shadow", "host pointer", 1U},
                                                   {"separate", "copy", 1U}}) {
            SCOPED_TRACE(std::string(yaml) + " " + words);
            pose(words);
            const std::array fds{make_memfd(kBytes), make_memfd(kBytes), make_memfd(kBytes)};
            const Mapping memory[] = {{fds[0].get(), kBytes}, {fds[1].get(), kBytes}, {fds[2].get(), kBytes}};
            const auto frame_of = [&](size_t index) {
                return UngrainFrame{sizeof(UngrainFrame),
                                    {{.fd = fds[index].get(), .offset = kOffset, .stride = 48}},
                                    UNGRAIN_MEMORY_DMA_BUF,
                                    UNGRAIN_FORMAT_I420,
                                    kSize.width,
                                    kSize.height};
            };
            const Context context = open_context(yaml);
            Frames result;
            for (size_t i = 0; i <= frames.size(); ++i) {
                UngrainFrame in = frame_of(i % 2), out = frame_of(2);
                if (i < frames.size()) {
                    std::ranges::copy(relaid(frames[i], tight, padded), &memory[i % 2].memory()[kOffset]);
                    ASSERT_EQ(ungrain_send(context.get(), &in), UNGRAIN_OK) << ungrain_error();
                } else {
                    ungrain_drain(context.get());
                }
                if (i == 2) {
                    EXPECT_EQ(ungrain_receive(context.get(), &in), UNGRAIN_ERROR_ARGUMENT) << "in place";
                }
                if (ungrain_receive(context.get(), &out) == UNGRAIN_OK) {
                    const auto bytes = memory[2].memory().subspan(kOffset);
                    result.push_back(relaid({bytes.begin(), bytes.end()}, padded, tight));
                }
                std::ranges::fill(memory[i % 2].memory(), 0);
            }
            EXPECT_TRUE(result == expected);
            UngrainStats stats{sizeof stats};
            ungrain_get_stats(context.get(), &stats);
            EXPECT_THAT(stats.route, testing::StartsWith(route));
            EXPECT_EQ(stats.copies, copies);
        }
    }
}

TEST_F(LibraryRoutes, KeepsFewDmaBufsAndNoneAfterAReset)
{
    const auto descriptors = [] {
        return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    };
    const Context context = open_context("chain: []");
    filter(context, noisy_frames(1, kSize), kSize);
    const auto before = descriptors();
    Frames result;
    for (int i = 0; i < 100; ++i) {
        const UniqueFd fd = make_memfd(4096);
        const UngrainFrame frame{sizeof frame,        {{.fd = fd.get()}}, UNGRAIN_MEMORY_DMA_BUF,
                                 UNGRAIN_FORMAT_NV12, kSize.width,        kSize.height};
        ASSERT_EQ(ungrain_send(context.get(), &frame), UNGRAIN_OK) << ungrain_error();
        receive_all(context, kSize, result);
    }
    EXPECT_EQ(descriptors(), before + 32);
    ungrain_reset(context.get());
    EXPECT_EQ(descriptors(), before);
}

TEST_F(LibraryRoutes, WorksAgainAfterTheDeviceHasFailed)
{
    const Frames frames = noisy_frames(3, kSize);
    const Context context = open_context(kLateChain);
    const Frames expected = filter(context, frames, kSize);
    pose("fail=" + scratch.write("broken", ""));
    EXPECT_EQ(send(context, frames[0], kSize), UNGRAIN_ERROR_DEVICE);
    EXPECT_THAT(ungrain_error(), testing::HasSubstr("OpenCL error"));
    pose("");
    EXPECT_TRUE(filter(context, frames, kSize) == expected);
}

TEST_F(LibraryRoutes, AFailedFrameLeavesNoClaimOnItsDmaBuf)
{
    const Context context = open_context("chain: []");
    const std::array fds{make_memfd(4096), make_memfd(4096)};
    const auto pass = [&](size_t from) {
        UngrainFrame frame{
            sizeof frame, {{.fd = fds[from].get()}}, UNGRAIN_MEMORY_DMA_BUF, UNGRAIN_FORMAT_NV12, kSize.width,
            kSize.height};
        EXPECT_EQ(ungrain_send(context.get(), &frame), UNGRAIN_OK) << ungrain_error();
        frame.planes[0].fd = fds[1 - from].get();
        return ungrain_receive(context.get(), &frame);
    };
    pose("fail=" + scratch.path("broken"));
    ASSERT_EQ(pass(0), UNGRAIN_OK);
    scratch.write("broken", "");
    EXPECT_EQ(pass(0), UNGRAIN_ERROR_DEVICE);
    pose("");
    EXPECT_EQ(pass(1), UNGRAIN_OK) << ungrain_error();
}

} // namespace
} // namespace ungrain::test
