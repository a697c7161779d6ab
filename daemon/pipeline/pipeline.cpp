#include "daemon/pipeline/pipeline.h"

#include <pthread.h>

#include "daemon/log.h"
#include "daemon/pipeline/processor.h"

namespace ungrain {
namespace {

constexpr std::chrono::milliseconds kNoisePeriod{500};

bool takes_output(const Tap& tap)
{
    return tap.kind() == TapRequest::Kind::OutputSnapshot;
}

} // namespace

double Pipeline::Statistics::fps() const
{
    if (frames == 0)
        return 0;
    // The span holds every interval between frames, and then the work on the last one.
    using Seconds = std::chrono::duration<double>;
    const auto count = static_cast<double>(frames);
    const double span = Seconds(last_end - first_start).count();
    return frames == 1 ? 1 / span : (count - 1) / (span - Seconds(busy).count() / count);
}

Pipeline::Pipeline(Device& device, ChainConfig chain, std::vector<Sink*> sinks, Options options)
    : device_(device), sinks_(std::move(sinks)), options_(std::move(options)),
      chain_(std::make_shared<LiveChain>(LiveChain{std::move(chain)})),
      worker_([this](const std::stop_token& stop) { run(stop); })
{
}

Pipeline::~Pipeline() = default;

void Pipeline::configure(const Format& format)
{
    const std::lock_guard lock(mutex_);
    next_format_ = format;
    format_ = format;
    statistics_.superseded += waiting_ ? 1 : 0;
    waiting_ = {};
    changed_.notify_all();
}

void Pipeline::push(Lease<InputBuffer> frame, uint64_t missed)
{
    std::unique_lock lock(mutex_);
    if (options_.lossless)
        changed_.wait(lock, [this] { return !waiting_ || closed_; });
    if (closed_)
        return;
    statistics_.missed += missed;
    statistics_.superseded += waiting_ ? 1 : 0;
    waiting_ = std::move(frame);
    changed_.notify_all();
}

void Pipeline::change(const LiveChain& chain, std::unique_ptr<Chain> built)
{
    auto config = std::make_shared<const LiveChain>(chain);
    const std::lock_guard lock(mutex_);
    next_chain_ = std::move(config);
    if (built)
        next_built_.swap(built);
}

void Pipeline::resume()
{
    const std::lock_guard lock(mutex_);
    resizing_ = false;
    changed_.notify_all();
}

void Pipeline::attach(std::shared_ptr<Tap> tap)
{
    const std::lock_guard lock(mutex_);
    new_taps_.push_back(std::move(tap));
}

void Pipeline::drain()
{
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
}

void Pipeline::stop()
{
    worker_.request_stop();
    drain();
}

std::optional<Format> Pipeline::format() const
{
    const std::lock_guard lock(mutex_);
    return format_;
}

Pipeline::Activity Pipeline::activity() const
{
    const std::lock_guard lock(mutex_);
    return activity_;
}

Pipeline::Statistics Pipeline::statistics() const
{
    const std::lock_guard lock(mutex_);
    return statistics_;
}

void Pipeline::set_activity(Activity::Kind kind)
{
    const std::lock_guard lock(mutex_);
    activity_ = {kind, Clock::now()};
}

void Pipeline::run(const std::stop_token& stop)
{
    pthread_setname_np(pthread_self(), "worker");
    std::exception_ptr error;
    try {
        while (step(stop)) {
        }
        flush(stop);
    } catch (...) {
        error = std::current_exception();
    }
    outputs_.clear();
    copies_.clear();
    {
        const std::lock_guard lock(mutex_);
        closed_ = true;
        waiting_ = {};
        changed_.notify_all();
    }
    set_activity(Activity::Kind::Ended);
    options_.on_end(error);
}

/// Waits for one piece of work and does it. False at the end.
bool Pipeline::step(const std::stop_token& stop)
{
    std::unique_lock lock(mutex_);
    if (fed_ == options_.frame_limit)
        return false;
    changed_.wait(lock, stop, [this] { return next_format_ || waiting_ || closed_; });
    if (stop.stop_requested() || (closed_ && !waiting_))
        return false;

    if (const auto format = std::exchange(next_format_, std::nullopt)) {
        lock.unlock();
        build(*format, stop);
        return true;
    }
    Lease<InputBuffer> input = std::move(waiting_);
    changed_.notify_all();
    lock.unlock();
    take_changes(stop);
    wait_for_room(stop);
    if (!stop.stop_requested())
        process(std::move(input));
    return true;
}

void Pipeline::build(const Format& format, const std::stop_token& stop)
{
    flush(stop);
    built_for_ = format;
    if (!processor_ || !processor_->takes(format)) {
        set_activity(Activity::Kind::Compiling);
        processor_.reset(); // Small boards have no room for two.
        take_changes(stop);
        processor_ = std::make_unique<Processor>(device_, chain_->config, format);
        new_chain_ = true;
        for (Sink* sink : sinks_)
            sink->warm_up();
        set_activity(Activity::Kind::Idle);
    }
    std::unique_lock lock(mutex_);
    if (next_format_)
        return;
    lock.unlock();
    options_.on_ready(format, processor_->chain().output_size());
}

/// Only the latest of several changes counts, so that a recording, which notes one a frame, misses none.
void Pipeline::take_changes(const std::stop_token& stop)
{
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const LiveChain> next = std::move(next_chain_);
    const std::unique_ptr<Chain> built = std::move(next_built_);
    lock.unlock();
    if (!next)
        return;
    chain_ = next;
    if (!processor_)
        return;

    Chain& chain = processor_->chain();
    if (next->config.builds_like(chain.config())) {
        chain.change(next->config);
        return;
    }
    flush(stop);
    new_chain_ = true;
    const Size old_size = chain.output_size();
    if (built && built->size() == chain.size()) {
        built->change(next->config);
        chain.change(*built);
    } else {
        chain.change(next->config); // The source has changed its size meanwhile.
    }
    processor_->allocate();
    if (chain.output_size() == old_size)
        return;
    lock.lock();
    resizing_ = true;
    lock.unlock();
    options_.on_resize(built_for_.resized(chain.output_size()));
    lock.lock();
    changed_.wait(lock, stop, [this] { return !resizing_; });
}

void Pipeline::wait_for_room(const std::stop_token& stop)
{
    if (!options_.lossless)
        return;
    for (Sink* sink : sinks_)
        sink->wait_for_room(stop);
    for (const auto& tap : taps_)
        tap->wait_for_room(stop);
}

/// Hands the sinks the frames that the chain still holds.
void Pipeline::flush(const std::stop_token& stop)
{
    while (processor_ && processor_->chain().held() > 0) {
        wait_for_room(stop);
        process({});
    }
}

void Pipeline::process(Lease<InputBuffer> input)
{
    set_activity(Activity::Kind::Processing);
    const auto start = Clock::now();
    const auto cpu_start = thread_time();
    Chain& chain = processor_->chain();
    const bool feeds = static_cast<bool>(input);
    const bool yields = !feeds || chain.held() == chain.delay();
    acquire_buffers(feeds, yields);
    if (new_chain_)
        timer_ = {};
    timer_.start_frame(chain, start);
    const auto [fed, taken, waiting] =
        processor_->process(feeds ? &*input : nullptr, chain_->preview, outputs_, copies_);
    input = {}; // Cameras have few buffers, so this one goes back first.
    fed_ += feeds ? 1 : 0;
    const auto end = Clock::now();
    submit_buffers(feeds ? &fed : nullptr, yields ? &taken : nullptr);
    if (feeds && !fed.gain && chain.config().follows_gain() && !std::exchange(warned_of_gain_, true))
        log::warning("the source reports no gain, so curves and noise profiles are read at gain 1");
    account(yields, start, end, thread_time() - cpu_start - waiting);
}

void Pipeline::acquire_buffers(bool feeds, bool yields)
{
    if (feeds) {
        const std::lock_guard lock(mutex_);
        for (auto& tap : new_taps_) {
            // A replay starts without history too.
            if (tap->kind() == TapRequest::Kind::Recording)
                processor_->chain().reset();
            taps_.push_back(std::move(tap));
        }
        new_taps_.clear();
    }
    std::erase_if(taps_, [](const auto& tap) { return !tap->wants_more(); });

    outputs_.resize(sinks_.size() + taps_.size());
    copies_.resize(taps_.size());
    for (size_t i = 0; yields && i < sinks_.size(); ++i)
        outputs_[i] = sinks_[i]->acquire();
    for (size_t i = 0; i < taps_.size(); ++i) {
        if (!(takes_output(*taps_[i]) ? yields : feeds))
            continue;
        Lease<OutputBuffer>& buffer = buffer_of_tap(i) = taps_[i]->acquire();
        if (buffer && takes_output(*taps_[i]) && buffer->frame()->size != processor_->chain().output_size()) {
            buffer = {};
            taps_[i]->stop("the picture has changed its size");
        }
    }
}

void Pipeline::submit_buffers(const FrameInfo* fed, const FrameInfo* taken)
{
    for (size_t i = 0; i < sinks_.size(); ++i)
        if (outputs_[i])
            sinks_[i]->submit(std::move(outputs_[i]));
    for (size_t i = 0; i < taps_.size(); ++i)
        if (const FrameInfo* info = takes_output(*taps_[i]) ? taken : fed)
            taps_[i]->submit(std::move(buffer_of_tap(i)), *info, chain_);
}

Lease<OutputBuffer>& Pipeline::buffer_of_tap(size_t index)
{
    return takes_output(*taps_[index]) ? outputs_[sinks_.size() + index] : copies_[index];
}

void Pipeline::account(bool yielded, Clock::time_point start, Clock::time_point end,
                       std::chrono::nanoseconds own_work)
{
    const Chain& chain = processor_->chain();
    std::optional<FrameNoise> noise;
    if (chain.knows_noise() && end - noise_read_ > kNoisePeriod) {
        noise = chain.noise();
        noise_read_ = end;
    }

    const std::lock_guard lock(mutex_);
    if (noise || !chain.knows_noise())
        statistics_.noise = noise;
    Profile& profile = statistics_.profile;
    if (std::exchange(new_chain_, false))
        profile = {.generation = profile.generation + 1};
    ++profile.frames;
    profile.elapsed += end - start;
    profile.own_work += own_work;
    timer_.estimate(chain, profile.costs);

    if (statistics_.frames == 0)
        statistics_.first_start = start;
    statistics_.frames += yielded ? 1 : 0;
    statistics_.last_end = end;
    statistics_.busy += end - start;
    activity_ = {Activity::Kind::Idle, end};
}

} // namespace ungrain
