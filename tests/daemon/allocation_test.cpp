#include <atomic>
#include <cstdlib>

#include <gtest/gtest.h>

#include "daemon/pipeline/pipeline.h"
#include "daemon/sinks/file_sink.h"
#include "daemon/sources/sources.h"
#include "tests/support/scratch.h"
#include "tests/support/test_device.h"

namespace {

std::atomic<uint64_t> allocations = 0;

} // namespace

// The array forms call these.
void* operator new(size_t size, const std::nothrow_t&) noexcept
{
    ++allocations;
    return std::malloc(std::max<size_t>(size, 1));
}

void* operator new(size_t size)
{
    if (void* memory = operator new(size, std::nothrow))
        return memory;
    throw std::bad_alloc();
}

void operator delete(void* memory) noexcept
{
    std::free(memory);
}

void operator delete(void* memory, size_t) noexcept
{
    std::free(memory);
}

namespace ungrain::test {
namespace {

// Queues and lists have reached their working size by then.
constexpr uint64_t kFirstCounted = 70;
constexpr uint64_t kLastCounted = 120;

/// Takes a source's frames through the default chain into three file sinks.
class SteadyState : public testing::Test, private SourceListener {
protected:
    /// On all threads.
    uint64_t count_allocations(std::unique_ptr<Source> source)
    {
        source_ = std::move(source);
        source_->open(*this);
        done_.wait(false);
        pipeline_.stop();
        source_.reset();
        EXPECT_GE(frames_, kLastCounted);
        EXPECT_GT(before_, 0) << "operator new was not replaced";
        return after_ - before_;
    }

    Scratch scratch_;

private:
    void on_format(const Format& format) override { pipeline_.configure(format); }
    void on_waiting(const std::string&) override {}
    void on_frame(Lease<InputBuffer> frame, uint64_t missed) override
    {
        pipeline_.push(std::move(frame), missed);
        if (++frames_ == kFirstCounted)
            before_ = allocations;
        if (frames_ == kLastCounted) {
            after_ = allocations;
            finish();
        }
    }
    void on_end(std::exception_ptr) override { finish(); }

    void start(const Format& format)
    {
        y4m_.start(format);
        raw_.start(format);
        small_.start(format);
        source_->start();
    }
    void finish()
    {
        done_ = true;
        done_.notify_all();
    }

    uint64_t frames_ = 0;
    uint64_t before_ = 0;
    uint64_t after_ = 0;
    std::atomic<bool> done_ = false;
    std::unique_ptr<Source> source_;
    FileSink y4m_{device(), scratch_ / "out.y4m", true};
    FileSink raw_{device(), scratch_ / "out.nv12", true};
    FileSink small_{device(), scratch_ / "small.y4m", true, {}, FileSink::Timing::Queued, {Size{32, 24}, 20}};
    Pipeline pipeline_{device(),
                       load_config("default", {}).chain,
                       {&y4m_, &raw_, &small_},
                       {.lossless = true,
                        .on_ready = [this](const Format& format, Size) { start(format); },
                        .on_end = [this](const std::exception_ptr&) { finish(); }}};
};

TEST_F(SteadyState, AClipAllocatesNothing)
{
    const std::string frame = "FRAME\n" + std::string(64 * 48 * 3 / 2, 'x');
    scratch_.write("in.y4m", "YUV4MPEG2 W64 H48\n" + frame + frame + frame);
    const FileSourceConfig config{.path = scratch_ / "in.y4m", .loop = true};
    EXPECT_EQ(count_allocations(make_file_source(device(), config)), 0);
}

TEST_F(SteadyState, ThePatternAllocatesNothing)
{
    const PatternConfig config{.size = Size{64, 48}, .fps = 240};
    EXPECT_EQ(count_allocations(make_pattern_source(device(), config)), 0);
}

} // namespace
} // namespace ungrain::test
