// A chain with stages that delay and that change the size.

#include <random>

#include <gmock/gmock.h>

#include "base/error.h"
#include "tests/kernels/harness.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Size kInput{70, 52};

StageConfig wait(int frames, const std::string& id = "wait")
{
    StageConfig config = stage("wait", {{"frames", frames}});
    config.id = id;
    return config;
}

/// What the test stages make of a run of frames with no cut in it.
std::vector<Picture> expected(const ChainConfig& config, std::vector<Picture> frames)
{
    for (const StageConfig& each : config.stages) {
        for (size_t i = 0; i < frames.size(); ++i) {
            const Picture before = frames[i];
            if (each.type->name == "wait") {
                frames[i] = frames[std::min(i + each.params.integer("frames"), frames.size() - 1)];
                frames[i][0] = before[0];
                continue;
            }
            const Size size{before[0].size.width / 2, before[0].size.height / 2};
            for (size_t plane = 0; plane < 3; ++plane)
                frames[i][plane] = generate(plane ? size.half() : size,
                                            [&](int x, int y) { return before[plane](x, 2 * y); });
        }
    }
    return frames;
}

/// Feeds pictures through one buffer, as a camera that gets it straight back would.
struct Runner {
    explicit Runner(const ChainConfig& config)
        : chain(device(), config, kInput), out(chain.output_size(), PixelFormat::I420, 3)
    {
    }

    void feed(const Picture& picture, const FrameInfo& info)
    {
        in.write(picture);
        in.frame().info = info;
        chain.feed(in.frame());
        collect();
        device().finish();
    }
    void drain()
    {
        chain.drain();
        collect();
    }
    void collect()
    {
        while (chain.ready()) {
            sequences.push_back(chain.take(out.frame()).sequence);
            pictures.push_back(out.read());
        }
    }

    DeviceFrame in{kInput};
    Chain chain;
    DeviceFrame out;
    std::vector<Picture> pictures;
    std::vector<uint64_t> sequences;
};

TEST(Contract, EveryFrameComesOutOnceWhateverTheChainAndTheCuts)
{
    for (unsigned seed = 0; seed < 40; ++seed) {
        std::mt19937 random(seed);
        ChainConfig config;
        for (unsigned left = 1 + random() % 4; left > 0; --left)
            config.stages.push_back(random() % 3 == 0 ? stage("halve")
                                                      : wait(static_cast<int>(random() % 3)));
        Runner runner(config);
        if (seed % 2 == 0)
            runner.chain.warm_up(seed % 4 == 0 ? PixelFormat::Nv12 : PixelFormat::Yuyv);
        std::vector<Picture> wanted;
        std::vector<uint64_t> sequences;
        for (int run = 0; run < 4; ++run) {
            std::vector<Picture> frames;
            for (unsigned left = random() % 7; left > 0; --left) {
                frames.push_back(make_picture(kInput, Content::Static, random()));
                sequences.push_back(sequences.size());
                runner.feed(frames.back(), {.sequence = sequences.back()});
                ASSERT_LE(runner.chain.held(), runner.chain.delay()) << "seed " << seed;
            }
            std::ranges::copy(expected(config, frames), std::back_inserter(wanted));
            random() % 2 == 0 ? runner.chain.reset() : runner.drain();
        }
        runner.drain();
        EXPECT_EQ(runner.sequences, sequences) << "seed " << seed;
        EXPECT_TRUE(runner.pictures == wanted) << "seed " << seed;
    }
}

TEST(Contract, ADelayedFrameKeepsItsOwnNoiseAndGain)
{
    const StageConfig first = stage("bilateral", {{"luma", sigmas(1)}, {"chroma", Amount{0}}});
    const StageConfig last =
        stage("edge", {{"threshold", sigmas(20)}, {"gain", Amount{0, false, {{1, 0.2}, {1.4, 2}}}}});
    FrameNoise low;
    FrameNoise high;
    low.luma.sigma.fill(1);
    high.luma.sigma.fill(12);
    const NoiseConfig noise{.profile = {{1, low}, {1.4, high}}};
    Runner plain({{first, last}, noise});
    Runner delayed({{first, wait(1), last}, noise});
    for (unsigned i = 0; i < 4; ++i)
        for (Runner* runner : {&plain, &delayed})
            runner->feed(make_picture(kInput, Content::Scene, 1), {.sequence = i, .gain = i % 2 ? 1.4 : 1});
    delayed.drain();
    ASSERT_FALSE(plain.pictures[0] == plain.pictures[1]);
    EXPECT_TRUE(delayed.pictures == plain.pictures);
}

TEST(Contract, AStageAfterAChangeOfSizeGetsThatSizesNoise)
{
    const StageConfig denoiser = stage("bilateral", {{"luma", sigmas(2)}, {"chroma", sigmas(2)}});
    const Picture picture = make_picture(kInput, Content::Scene, 1);
    Runner runner({{stage("halve"), denoiser}});
    runner.feed(picture, {});
    EXPECT_TRUE(runner.chain.knows_noise());
    EXPECT_TRUE(runner.pictures.at(0) == process({{denoiser}}, expected({{stage("halve")}}, {picture})[0]));
}

TEST(Contract, NoFrameIsLostByMistake)
{
    Runner runner({{wait(1)}});
    EXPECT_THROW(runner.chain.take(runner.out.frame()), std::logic_error);
    runner.chain.feed(runner.in.frame());
    EXPECT_THROW(runner.chain.change(ChainConfig{}), std::logic_error);
    runner.chain.feed(runner.in.frame());
    EXPECT_THROW(runner.chain.feed(runner.in.frame()), std::logic_error);
    runner.drain();
    EXPECT_EQ(runner.pictures.size(), 2U);
}

TEST(Contract, AFrameThatDoesNotFitIsRefusedWithItsFigures)
{
    const Layout layout = Layout::packed(PixelFormat::Nv12, kInput);
    Buffer memory(device(), layout.bytes());
    Buffer other(device(), layout.bytes());
    const std::vector<std::pair<void (*)(Frame&), const char*>> faults{
        {[](Frame& frame) { ++frame.size.width; }, "is 71x52, and the chain needs 70x52"},
        {[](Frame& frame) { ++frame.v.offset; }, "do not fit its buffer of 5460 bytes"},
        {[](Frame& frame) { frame.y.stride *= 2; }, "stride 140"},
        {[](Frame& frame) { --frame.y.stride; }, "stride 69"},
        {[](Frame& frame) { frame.y.offset = SIZE_MAX; }, "do not fit"},
        {[](Frame& frame) { frame.u.buffer = nullptr; }, "plane 1"},
        {[](Frame& frame) { frame.u.step = 1; }, "neither planar nor"},
    };
    for (const auto& [spoil, words] : faults) {
        Chain chain(device(), {}, kInput);
        Frame bad = layout.frame(memory);
        spoil(bad);
        EXPECT_THAT([&] { chain.feed(bad); }, ThrowsMessage<Error>(HasSubstr(words)));
        chain.feed(layout.frame(other));
        EXPECT_THAT([&] { chain.take(bad); }, ThrowsMessage<Error>(HasSubstr(words)));
        EXPECT_EQ(chain.held(), 1) << "the frame can still be taken";
    }
}

TEST(Contract, EachShippedStageIsWhatItSays)
{
    const Picture second = make_picture(kInput, Content::Scene, 2);
    Picture first = second;
    first[0] = generate(kInput, [&](int x, int y) { return std::max(second[0](x, y) - 3, 0.0); });
    first[0].at(20, 16) = 255; // A hot pixel, for `defects` to remember.
    Picture touched = second;
    touched[0].at(30, 30) += touched[0](30, 30) < 128 ? 12 : -12;
    for (const StageType* type : stage_types()) {
        if (type->summary.empty())
            continue;
        // With its defaults, `tone` does nothing.
        const Settings settings(type->name == "tone" ? 1 : 0, {"deflicker", true});
        Chain chain(device(), {{stage(type->name, settings)}, {.sigma = 8}}, kInput);
        const Picture alone = process(chain, second);
        chain.reset();
        Picture changed = process(chain, touched);
        changed[0].at(30, 30) = alone[0](30, 30);
        if (type->traits.pointwise) {
            EXPECT_TRUE(changed[0] == alone[0]) << type->name;
        }
        chain.reset();
        process(chain, first);
        EXPECT_EQ(!(process(chain, second) == alone), type->traits.keeps_history) << type->name;
    }
}

} // namespace
} // namespace ungrain::test
