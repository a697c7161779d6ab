#include <fcntl.h>

#include <cmath>
#include <functional>

#include "base/unique_fd.h"
#include "tests/library/caller.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr Size kSmall{18, 10};

std::string refusal(const UngrainSettings& settings, int code)
{
    auto* context = reinterpret_cast<UngrainContext*>(&code);
    EXPECT_EQ(ungrain_open(&context, &settings), code);
    EXPECT_EQ(context, nullptr);
    return ungrain_error();
}

TEST(LibraryArguments, BadSettingsAreNamed)
{
    constexpr size_t kBytes = sizeof(UngrainSettings);
    const Scratch scratch;
    const std::string file = scratch.write("my.yaml", "sinks: [drm]\nchain:\n  - dct: {lumma: 3}\n");
    EXPECT_THAT(refusal({kBytes, file.c_str()}, UNGRAIN_ERROR_CONFIG),
                AllOf(HasSubstr("my.yaml:3"), HasSubstr("luma")));
    EXPECT_THAT(refusal({kBytes, "nite"}, UNGRAIN_ERROR_CONFIG), HasSubstr("night"));
    EXPECT_THAT(refusal({kBytes, nullptr, "chian: fast"}, UNGRAIN_ERROR_CONFIG), HasSubstr("yaml:1"));
    EXPECT_THAT(refusal({kBytes, "fast", "chain: []"}, UNGRAIN_ERROR_ARGUMENT), HasSubstr("both"));
    EXPECT_THAT(refusal({kBytes, nullptr, "device: abacus"}, UNGRAIN_ERROR_DEVICE), HasSubstr("abacus"));
    EXPECT_THAT(refusal({.struct_size = kBytes, .device = "quipu"}, UNGRAIN_ERROR_DEVICE),
                HasSubstr("quipu"));
    EXPECT_THAT(refusal({.struct_size = kBytes, .schedule = "soon"}, UNGRAIN_ERROR_ARGUMENT),
                HasSubstr("mobile"));
    EXPECT_THAT(refusal({}, UNGRAIN_ERROR_ARGUMENT), HasSubstr("struct_size"));
}

TEST(LibraryArguments, EmptyTextsMeanTheDefault)
{
    const UngrainSettings settings{sizeof settings, "", "", "", ""};
    UngrainContext* context = nullptr;
    EXPECT_EQ(ungrain_open(&context, &settings), UNGRAIN_OK) << ungrain_error();
    ungrain_close(context);
}

TEST(LibraryArguments, NullIsRefusedEverywhere)
{
    const Context owner = open_context("chain: []");
    UngrainContext* context = owner.get();
    std::string bytes = noisy_frames(1, kSmall)[0];
    UngrainFrame frame = frame_in(bytes, kSmall);
    UngrainOutput output{sizeof output};
    UngrainStats stats{sizeof stats};
    EXPECT_THAT(
        (std::array{ungrain_open(nullptr, nullptr), ungrain_describe(nullptr, 8, 8, &output),
                    ungrain_describe(context, 8, 8, nullptr), ungrain_prepare(nullptr, 0, 8, 8),
                    ungrain_send(nullptr, &frame), ungrain_send(context, nullptr),
                    ungrain_receive(nullptr, &frame), ungrain_receive(context, nullptr),
                    ungrain_peek(nullptr, &output), ungrain_peek(context, nullptr), ungrain_drain(nullptr),
                    ungrain_reset(nullptr), ungrain_set(nullptr, ""), ungrain_set(context, nullptr),
                    ungrain_get_stats(nullptr, &stats), ungrain_get_stats(context, nullptr)}),
        testing::Each(UNGRAIN_ERROR_ARGUMENT));
    ungrain_close(nullptr);
}

TEST(LibraryArguments, ABadFrameIsRefusedAndCostsNoOther)
{
    const UniqueFd read_only(::open(UNGRAIN_SOURCE_DIR "/README.md", O_RDONLY));
    using Flaw = std::pair<const char*, std::function<void(UngrainFrame&)>>;
    const std::vector<Flaw> of_planes{
        {"struct_size", [](auto& f) { f.struct_size -= 8; }},
        {"struct_size", [](auto& f) { f.struct_size = SIZE_MAX; }},
        {"UNGRAIN_FORMAT", [](auto& f) { f.format = 14; }},
        {"UNGRAIN_FORMAT", [](auto& f) { f.format = -1; }},
        {"UNGRAIN_MEMORY", [](auto& f) { f.memory = 3; }},
        {"1x10", [](auto& f) { f.width = 1; }},
        {"18x-5", [](auto& f) { f.height = -5; }},
        {"18x12", [](auto& f) { f.height = 12; }},
        {"no data", [](auto& f) { f.planes[0].data = nullptr; }},
        {"memory has", [](auto& f) { --f.planes[0].size; }},
        {"memory has", [](auto& f) { ++f.planes[0].offset; }},
        {"stride of 17", [](auto& f) { f.planes[0].stride = 17; }},
        {"2 GiB", [](auto& f) { f.planes[0].stride = SIZE_MAX / 9 + 1; }},
        {"2 GiB", [](auto& f) { f.planes[0].offset = SIZE_MAX; }},
        {"plane 2 is not set", [](auto& f) { f.planes[1] = f.planes[0]; }},
        {"descriptor -1", [](auto& f) { f.memory = UNGRAIN_MEMORY_DMA_BUF, f.planes[0].fd = -1; }},
        {"O_RDWR", [&](auto& f) { f.memory = UNGRAIN_MEMORY_DMA_BUF, f.planes[0].fd = read_only.get(); }},
    };
    std::vector<Flaw> of_input{
        {"UNGRAIN_MATRIX", [](auto& f) { f.matrix = 2; }}, {"UNGRAIN_RANGE", [](auto& f) { f.range = -1; }},
        {"UNGRAIN_SITING", [](auto& f) { f.siting = 3; }}, {"reserved", [](auto& f) { f.reserved = 1; }},
        {"gain", [](auto& f) { f.gain = NAN; }},           {"exposure", [](auto& f) { f.exposure_us = -1; }},
    };
    std::vector<Flaw> of_output{{"only as", [](auto& f) { f.format = UNGRAIN_FORMAT_GREY; }}};
    for (auto* flaws : {&of_input, &of_output})
        flaws->insert(flaws->end(), of_planes.begin(), of_planes.end());

    const Context context = open_context(kLateChain);
    const auto try_all = [&](const std::vector<Flaw>& flaws, auto function) {
        for (const auto& [words, spoil] : flaws) {
            std::string bytes = noisy_frames(1, kSmall)[0];
            UngrainFrame frame = frame_in(bytes, kSmall);
            spoil(frame);
            EXPECT_EQ(function(context.get(), &frame), UNGRAIN_ERROR_ARGUMENT) << words;
            EXPECT_THAT(ungrain_error(), HasSubstr(words));
        }
    };
    const Frames frames = noisy_frames(3, kSmall);
    Frames result;
    for (const std::string& frame : frames) {
        try_all(of_input, ungrain_send);
        ASSERT_EQ(send(context, frame, kSmall), UNGRAIN_OK);
        if (&frame != frames.data())
            try_all(of_output, ungrain_receive);
        receive_all(context, kSmall, result);
    }
    ungrain_drain(context.get());
    receive_all(context, kSmall, result);
    EXPECT_TRUE(result == filter(open_context(kLateChain), frames, kSmall));
}

TEST(LibraryArguments, AStructOfALaterReleaseWorksUnlessItUsesANewField)
{
    const Context context = open_context("chain: []");
    std::string bytes = noisy_frames(1, kSmall)[0];
    struct {
        UngrainFrame frame;
        int64_t newer;
    } later{frame_in(bytes, kSmall), 1};
    later.frame.struct_size = sizeof later;
    EXPECT_EQ(ungrain_send(context.get(), &later.frame), UNGRAIN_ERROR_ARGUMENT);
    EXPECT_THAT(ungrain_error(), HasSubstr("upgrade"));
    later.newer = 0;
    EXPECT_EQ(ungrain_send(context.get(), &later.frame), UNGRAIN_OK);
    EXPECT_EQ(ungrain_receive(context.get(), &later.frame), UNGRAIN_OK);
    EXPECT_EQ(later.frame.struct_size, sizeof later);

    struct {
        UngrainStats stats;
        int64_t newer;
    } asked{{sizeof asked}, 5};
    EXPECT_EQ(ungrain_get_stats(context.get(), &asked.stats), UNGRAIN_OK);
    EXPECT_EQ(asked.newer, 0);
    EXPECT_EQ(asked.stats.struct_size, sizeof asked.stats);
}

/// Programs that were built against 0.2.0 rely on these. A new field goes after them.
TEST(LibraryArguments, TheLayoutOfTheStructsIsFrozen)
{
    if (sizeof(void*) != 8)
        GTEST_SKIP() << "the offsets are those of 64-bit machines";
    EXPECT_EQ(offsetof(UngrainSettings, time_stages), 40U);
    EXPECT_EQ(sizeof(UngrainPlane), 40U);
    EXPECT_EQ(offsetof(UngrainFrame, tag), 192U);
    EXPECT_EQ(offsetof(UngrainOutput, delay), 24U);
    EXPECT_EQ(offsetof(UngrainStats, frame_ms), 136U);
}

} // namespace
} // namespace ungrain::test
