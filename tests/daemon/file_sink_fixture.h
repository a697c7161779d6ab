#pragma once

#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "daemon/sinks/file_sink.h"
#include "isp/opencl/buffer.h"
#include "media/clip/y4m.h"
#include "tests/support/eventually.h"
#include "tests/support/scratch.h"
#include "tests/support/test_device.h"

namespace ungrain::test {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::HasSubstr;
using Timing = FileSink::Timing;

inline constexpr Format kFormat{.size = {34, 18}, .rate = Ratio{10, 1}};
inline constexpr Format kOther{.size = {16, 8}, .rate = Ratio{5, 1}};
inline constexpr size_t kFrameBytes = kFormat.size.area() * 3 / 2;

/// Plays the worker's part.
class FileSinkAlone : public testing::Test {
protected:
    void open(const std::string& name, bool lossless, const SeriesLimits& limits = {},
              Timing timing = Timing::Queued)
    {
        // The writer inherits this, as it does in the daemon.
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, SIGPIPE);
        sigaddset(&signals, SIGXFSZ);
        pthread_sigmask(SIG_BLOCK, &signals, nullptr);
        offered_ = 0;
        sink_.emplace(device(), scratch_ / name, lossless, limits, timing).start(kFormat);
    }

    void offer(char value, Clock::time_point captured = Clock::now())
    {
        ++offered_;
        Lease<OutputBuffer> output = sink_->acquire();
        if (!output)
            return;
        Buffer& buffer = *output->frame()->y.buffer;
        const std::vector<uint8_t> pixels(buffer.size(), value);
        buffer.write(pixels);
        output->enqueue_finish(*output->frame());
        device().finish();
        output->captured = captured;
        sink_->submit(std::move(output));
    }
    bool all_counted() const
    {
        const SinkStatus status = sink_->status();
        return status.delivered + status.too_slow + status.unavailable == offered_;
    }
    /// Offers a frame for each letter, and waits for its fate.
    void send(std::string_view values, Clock::time_point captured = Clock::now())
    {
        for (const char value : values) {
            offer(value, captured);
            ASSERT_TRUE(eventually([&] { return all_counted(); }));
        }
    }

    std::string make_fifo() const
    {
        EXPECT_EQ(mkfifo((scratch_ / "fifo").c_str(), 0600), 0);
        return "fifo";
    }
    UniqueFd open_reader() const
    {
        return UniqueFd(::open((scratch_ / "fifo").c_str(), O_RDONLY | O_NONBLOCK));
    }
    static std::string read_some(const UniqueFd& reader)
    {
        std::string text(1 << 20, 0);
        text.resize(std::max<ssize_t>(0, read(reader.get(), text.data(), text.size())));
        return text;
    }
    ptrdiff_t count_files() const { return std::distance(fs::directory_iterator(scratch_ / ""), {}); }

    static std::string y4m(std::string_view values, const Format& format = kFormat)
    {
        std::string text = y4m_header(format.packed(PixelFormat::I420));
        for (const char value : values)
            text += "FRAME\n" + std::string(format.size.area() * 3 / 2, value);
        return text;
    }

    Scratch scratch_;
    std::optional<FileSink> sink_;
    uint64_t offered_ = 0;
};

} // namespace ungrain::test
