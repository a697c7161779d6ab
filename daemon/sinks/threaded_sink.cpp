#include "daemon/sinks/threaded_sink.h"

#include <algorithm>

#include "daemon/log.h"
#include "isp/opencl/mapping.h"

namespace ungrain {

void ThreadedSink::start(const Format& format)
{
    Format shaped = format.resized(shape_.size.value_or(format.size));
    std::shared_ptr<Resampler> scaler;
    if (shaped.size != format.size)
        scaler = std::make_shared<Resampler>(device_, format.size, shaped.size);
    std::optional<Thinner> thinner;
    if (shape_.fps) {
        const Ratio rate = frame_rate(*shape_.fps);
        if (!format.rate || rate.value() < format.rate->value())
            thinner.emplace(rate);
        // A source that states no rate may not reach a high one, so that is left to be measured.
        if (rate.value() < format.rate.value_or(kRawRate).value())
            shaped.rate = rate;
    }
    prepare(shaped);

    const std::lock_guard lock(mutex_);
    scaler_.swap(scaler);
    thinner_ = thinner;
}

void ThreadedSink::allocate(const ClipFormat& format, size_t spare)
{
    // Enough to ride out a short stall of the disk: a quarter of a second of 1080p30.
    constexpr size_t kBytes = size_t{24} << 20, kFewest = 3, kMost = 16;
    const size_t buffers = std::clamp(kBytes / format.layout.bytes(), kFewest, kMost) + spare;
    auto pool = std::make_shared<Pool<HostBuffer>>(buffers, device_, format);
    Hop hop = hop_of(pool->take()->pixels);
    log::info("device to {}: {}", status_.name, hop.describe());

    const std::lock_guard lock(mutex_);
    queue_.reserve(queue_.size() + buffers + 2); // The worker may still hold two of the old pool.
    pool_.swap(pool);
    status_.hop = std::move(hop);
}

void ThreadedSink::stop()
{
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    bell_.ring();
}

SinkStatus ThreadedSink::status() const
{
    const std::lock_guard lock(mutex_);
    SinkStatus status = status_;
    status.latency = latencies_.percentiles();
    return status;
}

void ThreadedSink::warm_up()
{
    if (shape_.size)
        Resampler::warm_up(device_.queue());
}

bool ThreadedSink::can_lend_another() const
{
    const std::lock_guard lock(mutex_);
    return pool_->has_free();
}

bool ThreadedSink::wants(const FrameInfo& info)
{
    const std::lock_guard lock(mutex_);
    const bool wanted = !thinner_ || thinner_->keeps(info.timestamp_ns);
    status_.thinned += wanted ? 0 : 1;
    return wanted;
}

Lease<OutputBuffer> ThreadedSink::acquire()
{
    const std::lock_guard lock(mutex_);
    const bool deserted = is_deserted();
    Lease<HostBuffer> frame = deserted ? Lease<HostBuffer>() : pool_->take();
    if (frame)
        frame->scaler = scaler_;
    else
        ++(deserted ? status_.unavailable : status_.too_slow);
    return std::move(frame).as<OutputBuffer>();
}

void ThreadedSink::submit(Lease<OutputBuffer> buffer)
{
    const std::lock_guard lock(mutex_);
    if (stopping_) {
        ++status_.unavailable;
        return;
    }
    on_submit(*buffer);
    queue_.push_back(std::move(buffer).as<HostBuffer>());
    bell_.ring();
}

void ThreadedSink::count(Clock::time_point captured, Fate fate)
{
    if (fate == Fate::Delivered) {
        ++status_.delivered;
        latencies_.add(Clock::now() - captured);
    } else {
        ++(fate == Fate::Surplus ? status_.too_slow : status_.unavailable);
    }
}

} // namespace ungrain
