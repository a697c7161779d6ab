#include "daemon/sources/threaded_source.h"

#include <pthread.h>

#include "daemon/log.h"
#include "daemon/pipeline/pool.h"
#include "daemon/sources/host_frame.h"
#include "isp/opencl/mapping.h"
#include "settings/config.h"

namespace ungrain {
namespace {

// One in work, one waiting or queued behind it, and one being filled.
constexpr size_t kSourceBuffers = 3;

} // namespace

ThreadedSource::ThreadedSource(Device& device, std::unique_ptr<Generator> generator, Options options)
    : device_(device), generator_(std::move(generator)), options_(std::move(options))
{
}

SourceStatus ThreadedSource::status() const
{
    const std::lock_guard lock(mutex_);
    return {.name = options_.name, .hop = hop_, .damaged = damaged_};
}

void ThreadedSource::open(SourceListener& listener)
{
    running_ = true;
    thread_ = std::jthread([this, &listener](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "source");
        const std::stop_callback wake(stop, [this] { generator_->interrupt(); });
        std::exception_ptr error;
        try {
            run(listener, stop);
        } catch (...) {
            // To an interrupted generator, its input looks empty or cut off.
            if (!stop.stop_requested())
                error = std::current_exception();
        }
        listener.on_end(error);
        running_ = false;
    });
}

void ThreadedSource::start()
{
    const std::lock_guard lock(mutex_);
    started_ = true;
    changed_.notify_all();
}

void ThreadedSource::run(SourceListener& listener, const std::stop_token& stop)
{
    ClipFormat format = generator_->open();
    if (options_.fps)
        format.rate = frame_rate(*options_.fps);
    const auto pool = std::make_shared<Pool<HostFrame>>(kSourceBuffers, device_, format);
    const Hop hop = hop_of(pool->take()->pixels);
    {
        const std::lock_guard lock(mutex_);
        hop_ = hop;
    }
    log::info("source {}: {}x{}\nsource to device: {}", options_.name, format.layout.size.width,
              format.layout.size.height, hop.describe());
    listener.on_format(Format::of(format));

    const auto wait_until = [&](Clock::time_point time, auto done) {
        std::unique_lock lock(mutex_);
        changed_.wait_until(lock, stop, time, done);
    };
    wait_until(Clock::time_point::max(), [this] { return started_; });

    const std::chrono::duration<double> period(1 / format.rate.value_or(Ratio{30, 1}).value());
    const auto origin = Clock::now();
    for (uint64_t expected = 0, number = 0;; expected = ++number) {
        if (options_.live)
            number = std::max(number, static_cast<uint64_t>((Clock::now() - origin) / period));
        const FrameInfo info = format.frame_info(number);
        if (options_.fps)
            wait_until(origin + std::chrono::nanoseconds(info.timestamp_ns), [] { return false; });
        pool->wait(stop);
        if (stop.stop_requested())
            return;

        Lease<HostFrame> buffer = pool->take();
        const bool filled = generator_->fill(number, buffer->pixels.memory());
        const uint64_t damaged = generator_->take_damaged();
        damaged_ += damaged;
        if (!filled)
            return;
        buffer->frame.info = info;
        generator_->describe(buffer->frame.info);
        buffer->captured = Clock::now();
        listener.on_frame(std::move(buffer).as<InputBuffer>(), number - expected + damaged);
    }
}

} // namespace ungrain
