#include <random>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "daemon/sinks/file_sink.h"
#include "tests/daemon/service_rig.h"
#include "tests/support/eventually.h"

namespace ungrain::test {
namespace {

constexpr std::array<Size, 2> kSizes{{{64, 48}, {48, 32}}};
constexpr uint64_t kFullFrames = 100'000;
constexpr int kFullEvents = 200; // reloads, and as many faults
/// A leak of 32 bytes a frame, or 10 kB a reload, comes to more in the full run.
constexpr long kGrowthLimitKb = 1536;

constexpr std::array kChains{
    "chain: fast",
    "chain: [temporal: {motion: none, effort: 1, frames: 4}, edge:]",
    "chain: [edge: {gain: 2}]",
    "chain: []",
    "chain: [no_such_stage:]",
};

uint64_t from_environment(const char* name, uint64_t usual)
{
    const char* text = std::getenv(name);
    return text ? std::stoull(text) : usual;
}

struct Usage {
    long resident_kb = 0;
    long descriptors = 0;

    static Usage now()
    {
        long pages = 0;
        std::ifstream("/proc/self/statm") >> pages >> pages;
        return {pages * sysconf(_SC_PAGESIZE) / 1024,
                std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {})};
    }
};

class Soak : public testing::Test {
protected:
    void SetUp() override
    {
        Service::block_signals();
        ASSERT_EQ(mkfifo((scratch_ / "fifo").c_str(), 0600), 0);
        const Config files = parse_config(
            fmt::format("sinks: [{{type: file, path: {}}}, {{type: file, path: {}, max_size: 4M}}]",
                        scratch_ / "fifo", scratch_ / "out.y4m"),
            "soak");
        ServiceRig::Sinks sinks;
        for (const SinkConfig& sink : files.sinks) {
            const auto& config = std::get<FileSinkConfig>(sink);
            sinks.push_back(std::make_unique<FileSink>(device(), config.path, false, config.limits));
        }
        rig_.emplace(scratch_, kChains[0], std::move(sinks));
        rig_->source().plug(kSizes[0]);
    }

    /// Mostly in step with the chain, and now and then in a burst that it cannot follow.
    void send_frame()
    {
        for (int i = random_() % 50 == 0 ? 4 : 1; i > 0; --i)
            rig_->source().send(static_cast<int>(100 + random_() % 8));
        rig_->source().settle();
        std::array<char, 1 << 16> bytes;
        while (reading_ && read(reader_.get(), bytes.data(), bytes.size()) > 0) {
        }
    }

    /// The answer is collected at the next reload, so that frames flow while the chain is built.
    void reload(size_t chain)
    {
        await_reload();
        rig_->write_config(kChains.at(chain));
        reloading_ = rig_->send(kReload);
        reload_is_good_ = chain + 1 < kChains.size();
    }
    void await_reload()
    {
        if (const UniqueFd client = std::move(reloading_)) {
            EXPECT_EQ(is_ok(ServiceRig::read_line(client)), reload_is_good_);
        }
    }

    static constexpr int kKindsOfFault = 6;
    void fault(int kind)
    {
        switch (kind) {
        case 0: rig_->source().unplug(); [[fallthrough]];
        case 1: rig_->source().plug(kSizes.at(random_() % 2)); break;
        case 2: // The FIFO gets another reader.
            reader_.reset(open((scratch_ / "fifo").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
            reading_ = true;
            break;
        case 3: reading_ = false; break;
        case 4: reader_.reset(); break;
        default: // A recording's client leaves, and one comes that reads nothing.
            recorder_.reset();
            recorder_ = rig_->send(R"({"request":"record"})");
        }
    }

    /// Measures in one and the same state.
    Usage rest()
    {
        reload(0);
        await_reload();
        reader_.reset();
        recorder_.reset();
        rig_->source().plug(kSizes[0]);
        // What clients have left behind is freed within a second or two.
        for (const auto until = Clock::now() + std::chrono::seconds(3); Clock::now() < until;) {
            send_frame();
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
        return Usage::now();
    }

    void run(uint64_t frames, int events)
    {
        std::multimap<uint64_t, bool> plan;
        for (int i = 0; i < 2 * events; ++i)
            plan.emplace(random_() % frames, i % 2 == 0);
        for (uint64_t frame = 0; frame < frames; ++frame) {
            for (auto [event, end] = plan.equal_range(frame); event != end; ++event)
                event->second ? reload(random_() % kChains.size())
                              : fault(static_cast<int>(random_() % kKindsOfFault));
            send_frame();
        }
    }

    Scratch scratch_;
    std::mt19937 random_{from_environment("UNGRAIN_SOAK_SEED", 1)};
    std::optional<ServiceRig> rig_;
    UniqueFd reader_, recorder_, reloading_;
    bool reading_ = false;
    bool reload_is_good_ = false;
};

TEST_F(Soak, NothingGrowsAndEveryFrameIsDeliveredOrCounted)
{
    const uint64_t frames = from_environment("UNGRAIN_SOAK_FRAMES", 2000);
    const int events = std::max(20, static_cast<int>(kFullEvents * frames / kFullFrames));
    // Compilers and allocators first reach their working size.
    for (size_t chain = 0; chain < kChains.size(); ++chain)
        reload(chain);
    fault(2); // A FIFO gets its spare with its first reader.
    ASSERT_TRUE(eventually([&] {
        send_frame();
        return std::filesystem::exists(scratch_ / ".fifo.spare");
    }));
    run(frames / 10, events / 2);

    const Usage before = rest();
    run(frames, events);
    const Usage after = rest();
    const Status last = rig_->finish();

    std::cout << fmt::format("{} frames and {} superseded; from {} to {} kB, and from {} to {} descriptors\n",
                             last.frames, last.superseded, before.resident_kb, after.resident_kb,
                             before.descriptors, after.descriptors);
    EXPECT_GE(last.frames, frames);
    EXPECT_GT(last.superseded, 0);
    EXPECT_EQ(last.frames + last.superseded, rig_->source().sent);
    for (const SinkStatus& sink : last.sinks) {
        EXPECT_EQ(sink.delivered + sink.too_slow + sink.unavailable, last.frames) << sink.name;
        EXPECT_GT(sink.delivered, 0) << sink.name;
        EXPECT_FALSE(sink.failed) << sink.name;
    }
    EXPECT_EQ(after.descriptors, before.descriptors);
    // In a short run, which sanitizers make too, the allocator's own growth would drown a leak.
    if (frames >= kFullFrames) {
        EXPECT_LE(after.resident_kb - before.resident_kb, kGrowthLimitKb);
    }
}

} // namespace
} // namespace ungrain::test
