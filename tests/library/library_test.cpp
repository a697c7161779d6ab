#include <deque>
#include <future>
#include <numeric>

#include <fmt/core.h>

#include "isp/pixel_format.h"
#include "tests/library/caller.h"
#include "tests/tools/fixture.h"

namespace ungrain::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class Library : public Tool {
protected:
    std::string replayed(const std::string& yaml, const Frames& frames, const std::string& flags)
    {
        const char* device = std::getenv("UNGRAIN_TEST_DEVICE");
        scratch.write("c.yaml", fmt::format("device: {}\n{}", device ? device : "auto", yaml));
        scratch.write("in.raw", joined(frames));
        EXPECT_EQ(run("ungrain replay in.raw --size 33x19 -c c.yaml -o out.i420 " + flags), 0) << err;
        return scratch.read("out.i420");
    }

    static std::string joined(const Frames& frames)
    {
        return std::accumulate(frames.begin(), frames.end(), std::string());
    }

    const Frames frames = noisy_frames(4, kSize);
};

TEST_F(Library, GivesTheBytesOfAReplay)
{
    for (const char* yaml : {"chain: default", "chain: best", "chain: [geometry: {rotate: 90, size: 12x20}]"})
        EXPECT_TRUE(joined(filter(open_context(yaml), frames, kSize)) ==
                    replayed(yaml, frames, "--format i420"))
            << yaml;
}

TEST_F(Library, EachFormatsConstantMeansItsName)
{
#define NAMED(name) std::pair(UNGRAIN_FORMAT_##name, #name)
    const std::array formats{NAMED(NV12),  NAMED(I420),  NAMED(NV21), NAMED(YV12), NAMED(NV16),
                             NAMED(I422),  NAMED(YUYV),  NAMED(YVYU), NAMED(UYVY), NAMED(GREY),
                             NAMED(RGB24), NAMED(BGR24), NAMED(RGBX), NAMED(BGRX)};
    ASSERT_EQ(formats.size(), pixel_formats().size());
    const Context context = open_context("chain: []");
    for (const auto& [number, name] : formats) {
        const auto format = static_cast<PixelFormat>(number);
        const Frames input = noisy_frames(1, kSize, format);
        EXPECT_TRUE(
            joined(filter(context, input, kSize, format)) ==
            replayed("chain: []", input, fmt::format("--format {} --range limited --matrix bt601", name)))
            << name;
    }
}

TEST_F(Library, ColoursSitingAndGainReachTheChain)
{
    const std::string profile = read_file(UNGRAIN_SOURCE_DIR "/tests/data/noise-profile-v1.yaml");
    const Context context = open_context(fmt::format("noise: {}\nchain: [dct, geometry: {{size: 20x12}}]",
                                                     scratch.write("profile.yaml", profile)));
    std::string bytes = noisy_frames(1, kSize, PixelFormat::Rgb24)[0];
    Frames results;
    for (int change = 0; change < 5; ++change) {
        UngrainFrame frame = frame_in(bytes, kSize, PixelFormat::Rgb24);
        frame.matrix = change == 1 ? UNGRAIN_MATRIX_BT709 : UNGRAIN_MATRIX_BT601;
        frame.range = change == 2 ? UNGRAIN_RANGE_FULL : UNGRAIN_RANGE_LIMITED;
        frame.siting = change == 3 ? UNGRAIN_SITING_TOP_LEFT : UNGRAIN_SITING_CENTER;
        frame.gain = change == 4 ? 16 : 1;
        ASSERT_EQ(ungrain_send(context.get(), &frame), UNGRAIN_OK) << ungrain_error();
        receive_all(context, {20, 12}, results);
        EXPECT_EQ(std::ranges::count(results, results.back()), 1) << change;
    }
}

TEST_F(Library, PaddingIsSkippedAndLeftAlone)
{
    const Context context = open_context("chain: []");
    std::mt19937 random(1);
    for (int round = 0; round < 40; ++round) {
        const Size size{2 + static_cast<int>(random() % 40), 2 + static_cast<int>(random() % 9)};
        const PixelFormat format = round % 2 ? PixelFormat::Nv12 : PixelFormat::I420;
        const Layout tight = Layout::packed(format, size);
        const Layout in = Layout::padded(format, size, size.width + random() % 9);
        const Layout out = Layout::padded(format, size, size.width + random() % 9, 1000);
        const std::string picture = random_bytes(tight.bytes(), round);

        std::string sent = relaid(picture, tight, in), received(out.bytes(), '#');
        UngrainFrame frame = frame_in(sent, size, format);
        frame.planes[0].stride = in.luma_stride; // The others follow it.
        frame.memory = random() % 2 ? UNGRAIN_MEMORY_LENT : UNGRAIN_MEMORY_HOST;
        ASSERT_EQ(ungrain_send(context.get(), &frame), UNGRAIN_OK) << ungrain_error();
        if (frame.memory == UNGRAIN_MEMORY_HOST)
            sent.assign(sent.size(), 0);
        else
            ASSERT_EQ(ungrain_receive(context.get(), &frame), UNGRAIN_ERROR_ARGUMENT) << "in place";
        frame.memory = random() % 2 ? UNGRAIN_MEMORY_LENT : UNGRAIN_MEMORY_HOST;
        for (int i = 0; i < out.plane_count(); ++i)
            frame.planes[i] = {received.data(), received.size(), 0, out.extent(i).offset,
                               out.extent(i).stride};
        ASSERT_EQ(ungrain_receive(context.get(), &frame), UNGRAIN_OK) << ungrain_error();
        ASSERT_TRUE(received == relaid(picture, tight, out, '#')) << "round " << round;
    }
}

TEST_F(Library, LentMemoryOfAnyAlignmentGivesTheSameBytes)
{
    constexpr Size kLarger{96, 38};
    const Frames input = noisy_frames(4, kLarger);
    const Context context = open_context("chain: default");
    Frames result;
    for (size_t shift = 0; shift < input.size(); ++shift) {
        std::string sent = std::string(shift, 0) + input[shift], received(sent.size(), 0);
        UngrainFrame frame = frame_in(sent, kLarger);
        frame.memory = UNGRAIN_MEMORY_LENT;
        frame.planes[0] = {&sent[shift], input[shift].size()};
        ASSERT_EQ(ungrain_send(context.get(), &frame), UNGRAIN_OK) << ungrain_error();
        frame.planes[0].data = &received[shift];
        ASSERT_EQ(ungrain_receive(context.get(), &frame), UNGRAIN_OK) << ungrain_error();
        result.push_back(received.substr(shift));
    }
    EXPECT_TRUE(result == filter(open_context("chain: default"), input, kLarger));
}

TEST_F(Library, ALateFrameKeepsItsOwnMetadata)
{
    const Context context = open_context(kLateChain);
    UngrainOutput output{sizeof output};
    ASSERT_EQ(ungrain_describe(context.get(), kSize.width, kSize.height, &output), UNGRAIN_OK);
    EXPECT_EQ(output.delay, 1U);
    EXPECT_EQ(output.bytes, kFrameBytes);

    std::string bytes = frames[0];
    std::vector<std::tuple<int, int64_t, uint64_t, double>> seen;
    for (int step = 0; step < 3; ++step) {
        UngrainFrame frame = frame_in(bytes, kSize);
        frame.timestamp_ns = 100 + step, frame.sequence = 7 + step, frame.exposure_us = 30 + step;
        ASSERT_EQ(step < 2 ? ungrain_send(context.get(), &frame) : ungrain_drain(context.get()), UNGRAIN_OK);
        frame = frame_in(bytes, kSize);
        const int code = ungrain_receive(context.get(), &frame);
        seen.emplace_back(code, frame.timestamp_ns, frame.sequence, frame.exposure_us);
    }
    EXPECT_THAT(seen, ElementsAre(std::tuple(UNGRAIN_AGAIN, 0, 0, 0), std::tuple(UNGRAIN_OK, 100, 7, 30),
                                  std::tuple(UNGRAIN_OK, 101, 8, 31)));
}

TEST_F(Library, TheOutputsFormatMayChangeFromFrameToFrame)
{
    const Context context = open_context("chain: [temporal]"), converter = open_context("chain: []");
    Frames result;
    for (size_t i = 0; i < frames.size(); ++i) {
        const PixelFormat format = i % 3 == 0 ? PixelFormat::I420 : PixelFormat::Nv12;
        std::string bytes(kFrameBytes, 0);
        UngrainFrame frame = frame_in(bytes, kSize, format);
        ASSERT_EQ(send(context, frames[i], kSize), UNGRAIN_OK);
        ASSERT_EQ(ungrain_receive(context.get(), &frame), UNGRAIN_OK);
        result.push_back(filter(converter, {bytes}, kSize, format).at(0));
    }
    EXPECT_TRUE(result == filter(open_context("chain: [temporal]"), frames, kSize));
}

TEST_F(Library, AResetDropsFramesAndHistory)
{
    const Context context = open_context(kLateChain);
    const Frames first = filter(context, frames, kSize);
    EXPECT_TRUE(filter(context, frames, kSize) != first);
    ASSERT_EQ(send(context, frames[0], kSize), UNGRAIN_OK);
    ASSERT_EQ(ungrain_reset(context.get()), UNGRAIN_OK);
    EXPECT_TRUE(filter(context, frames, kSize) == first);
}

TEST_F(Library, PreparingChangesNoPicture)
{
    const Context context = open_context(kLateChain);
    Frames result;
    for (const std::string& frame : frames) {
        ASSERT_EQ(ungrain_prepare(context.get(), UNGRAIN_FORMAT_I420, kSize.width, kSize.height), UNGRAIN_OK);
        ASSERT_EQ(send(context, frame, kSize), UNGRAIN_OK);
        receive_all(context, kSize, result);
    }
    ungrain_drain(context.get());
    receive_all(context, kSize, result);
    EXPECT_TRUE(result == filter(open_context(kLateChain), frames, kSize));
}

TEST_F(Library, ASettingTakesEffectWholeOrNotAtAll)
{
    const Context context = open_context("chain: [edge: {threshold: 200, gain: 0}, geometry]");
    EXPECT_TRUE(filter(context, frames, kSize) == frames);
    for (const char* bad :
         {"edge.gain=1\nedge.gian=2", "edge.gain=1\ngeometry.crop=[0, 0, 64, 64]", "sinks=[]"}) {
        EXPECT_EQ(ungrain_set(context.get(), bad), UNGRAIN_ERROR_CONFIG) << bad;
        EXPECT_TRUE(filter(context, frames, kSize) == frames) << bad;
    }
    ASSERT_EQ(ungrain_set(context.get(), " edge.gain=1 \r\n\nedge.limit=255; edge.threshold=0;"), UNGRAIN_OK)
        << ungrain_error();
    EXPECT_TRUE(filter(context, frames, kSize) ==
                filter(open_context("chain: [edge: {threshold: 0, gain: 1}]"), frames, kSize));
    EXPECT_TRUE(filter(context, frames, kSize) != frames);
}

TEST_F(Library, NoOrderOfCallsLosesOrRepeatsAFrame)
{
    const Context context = open_context("chain: [temporal: {delay: 1}, geometry]");
    std::mt19937 random(2);
    std::deque<std::pair<uint64_t, Size>> expected;
    const auto receive = [&] {
        const Size size = expected.empty() ? kSize : expected.front().second;
        UngrainOutput ready{sizeof ready};
        const int peeked = ungrain_peek(context.get(), &ready);
        std::string bytes(4096, 0);
        UngrainFrame frame = frame_in(bytes, size);
        const int code = ungrain_receive(context.get(), &frame);
        EXPECT_EQ(peeked, code);
        EXPECT_GE(code, 0) << ungrain_error();
        if (code == UNGRAIN_OK) {
            EXPECT_EQ(frame.tag, expected.at(0).first);
            EXPECT_EQ((Size{ready.width, ready.height}), size);
            expected.pop_front();
        }
        return code == UNGRAIN_OK;
    };
    const std::array settings{"temporal.delay=0", "temporal.delay=1", "geometry.rotate=90",
                              "geometry.rotate=0", "temporal.luma=2 sigma"};
    for (int step = 0; step < 150 && !HasFailure(); ++step) {
        SCOPED_TRACE(step);
        const unsigned choice = random() % 10;
        if (choice == 0) {
            ASSERT_EQ(ungrain_drain(context.get()), UNGRAIN_OK);
        } else if (choice == 1) {
            ASSERT_EQ(ungrain_set(context.get(), settings[random() % settings.size()]), UNGRAIN_OK);
        } else if (choice < 5) {
            receive();
        } else {
            const Size size = choice == 5 ? Size{16, 20} : kSize;
            std::string bytes = frames[0];
            UngrainFrame frame = frame_in(bytes, size);
            frame.tag = step;
            if (const int code = ungrain_send(context.get(), &frame); code != UNGRAIN_OK) {
                ASSERT_EQ(code, UNGRAIN_AGAIN) << ungrain_error();
                while (receive()) {
                }
                ASSERT_EQ(ungrain_send(context.get(), &frame), UNGRAIN_OK) << ungrain_error();
            }
            UngrainOutput output{sizeof output};
            ungrain_describe(context.get(), size.width, size.height, &output);
            expected.emplace_back(step, Size{output.width, output.height});
        }
    }
    for (ungrain_drain(context.get()); receive();) {
    }
    EXPECT_TRUE(expected.empty());
}

TEST_F(Library, TellsTheNoiseAndTheTimes)
{
    const Context context = open_context("noise: 7\nchain: [dct: {id: mine}]", true);
    UngrainStats stats{sizeof stats};
    ASSERT_EQ(ungrain_get_stats(context.get(), &stats), UNGRAIN_OK);
    EXPECT_EQ(stats.frames + stats.stage_count, 0U);
    EXPECT_THAT(stats.luma_sigma, Each(0));

    filter(context, frames, kSize);
    ASSERT_EQ(ungrain_get_stats(context.get(), &stats), UNGRAIN_OK);
    EXPECT_EQ(stats.frames, frames.size());
    EXPECT_GT(stats.frame_ms, 0);
    EXPECT_THAT(stats.luma_sigma, Each(7));
    EXPECT_THAT(stats.route, HasSubstr("host memory"));
    ASSERT_GT(stats.stage_count, 0U);
    EXPECT_STREQ(stats.stage_ids[stats.stage_count - 1], "mine");
    EXPECT_GT(stats.stage_ms[stats.stage_count - 1], 0);
}

TEST_F(Library, TwoContextsOnTwoThreadsDoNotMeet)
{
    const auto work = [&](const char* yaml, const std::string& unknown) {
        const Context context = open_context(yaml);
        EXPECT_EQ(ungrain_set(context.get(), (unknown + ".gain=1").c_str()), UNGRAIN_ERROR_CONFIG);
        Frames result = filter(context, noisy_frames(20, kSize), kSize);
        EXPECT_THAT(ungrain_error(), HasSubstr(unknown));
        return result;
    };
    auto first = std::async(std::launch::async, work, "chain: default", "apple");
    auto second = std::async(std::launch::async, work, kLateChain, "pear");
    const Frames together[] = {first.get(), second.get()};
    EXPECT_TRUE(together[0] == work("chain: default", "apple"));
    EXPECT_TRUE(together[1] == work(kLateChain, "pear"));
}

} // namespace
} // namespace ungrain::test
