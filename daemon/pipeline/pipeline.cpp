#include "daemon/pipeline/pipeline.h"

#include <algorithm>

#include <pthread.h>

#include "daemon/log.h"
#include "daemon/pipeline/processor.h"

namespace ungrain {
namespace {

constexpr std::chrono::milliseconds kNoisePeriod{500};

bool is_pair(const std::shared_ptr<Tap>& tap)
{
    return tap->kind() == TapRequest::Kind::Pair;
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
    // While no frames come, the taps of clients that have given up would pile up here.
    std::erase_if(new_taps_, [](const auto& waiting) { return !waiting->wants_more(); });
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
    try {
        if (error)
            device_.finish();         // What was queued before the failure still uses the leased memory.
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the first error is the one to report
    }
    next_ = {};
    running_ = {};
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
    if (running_.input && !waiting_) {
        lock.unlock();
        complete_running();
        return true;
    }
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

/// Applies only the latest of several pending changes, because a recording stores at most one change per
/// frame and must not miss any.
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
    if (running_.input && !std::ranges::all_of(sinks_, &Sink::can_lend_another))
        complete_running();
    for (Sink* sink : sinks_)
        sink->wait_for_room(stop);
    for (const auto& tap : taps_)
        tap->wait_for_room(stop);
}

/// Hands the sinks the frames that the device and the chain still hold.
void Pipeline::flush(const std::stop_token& stop)
{
    complete_running();
    while (processor_ && processor_->chain().held() > 0) {
        wait_for_room(stop);
        process({});
    }
}

/// Queues a frame, and then completes the one before it. A live source's frames never overlap: committing to
/// the waiting frame early would keep a newer one from replacing it, and so add up to a frame of latency.
void Pipeline::process(Lease<InputBuffer> input)
{
    set_activity(Activity::Kind::Processing);
    next_.input = std::move(input);
    next_.start = Clock::now();
    if (new_chain_)
        timer_ = {};
    // Timing waits for the device before the frame and after it.
    const bool timed = timer_.due(next_.start);
    if (timed && running_.input) {
        complete_running();
        set_activity(Activity::Kind::Processing);
    }
    try {
        enqueue(next_);
    } catch (...) {
        complete_running(true); // The previous frame is not affected by this failure.
        throw;
    }
    complete_running(true);
    // A tap may have only one buffer, and decides after each frame whether it wants more.
    if (options_.lossless && next_.input && !timed && taps_.empty())
        std::swap(next_, running_);
    else
        complete(next_, false);
}

void Pipeline::enqueue(Work& work)
{
    const auto cpu_start = thread_time();
    Chain& chain = processor_->chain();
    const bool feeds = static_cast<bool>(work.input);
    update_taps(feeds);
    work.outputs.resize(sinks_.size() + taps_.size());
    for (auto* buffers : {&work.copies, &work.befores, &work.afters})
        buffers->resize(taps_.size());
    work.fed = work.taken = std::nullopt;
    timer_.start_frame(chain, work.start);
    if (feeds) {
        acquire_copies(work);
        work.fed =
            processor_->feed(*work.input, chain_->preview, work.copies, std::ranges::any_of(taps_, is_pair));
        ++fed_;
    } else {
        chain.drain();
    }
    if (chain.ready()) {
        acquire_outputs(work);
        work.taken = processor_->take(work.outputs, work.befores, work.afters);
    }
    if (options_.lossless)
        work.done = device_.queue().fence(std::move(work.done));
    if (feeds && !work.fed->gain && chain.config().follows_gain() && !std::exchange(warned_of_gain_, true))
        log::warning("the source reports no gain, so curves and noise profiles are read at gain 1");
    work.own_work = thread_time() - cpu_start;
}

/// Waits for a frame and hands it to the sinks. `followed` says that another is queued behind it.
void Pipeline::complete(Work& work, bool followed)
{
    if (!followed)
        device_.finish(); // Unlike a fence, this collects the stages' times.
    work.done.wait();
    const auto cpu_start = thread_time(); // Some drivers spin while they wait.
    work.input = {};                      // Cameras have few buffers, so this one goes back first.
    const auto end = Clock::now();
    submit_buffers(work);
    work.own_work += thread_time() - cpu_start;
    account(work, end, followed);
}

void Pipeline::complete_running(bool followed)
{
    if (running_.input)
        complete(running_, followed);
}

void Pipeline::update_taps(bool feeds)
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
}

void Pipeline::acquire_copies(Work& work)
{
    for (size_t i = 0; i < taps_.size(); ++i)
        if (!follows_chain(taps_[i]->kind()))
            work.copies[i] = taps_[i]->acquire();
}

void Pipeline::acquire_outputs(Work& work)
{
    for (size_t i = 0; i < sinks_.size(); ++i)
        if (sinks_[i]->wants(processor_->next_info()))
            work.outputs[i] = sinks_[i]->acquire();
    for (size_t i = 0; i < taps_.size(); ++i) {
        Tap& tap = *taps_[i];
        if (tap.kind() == TapRequest::Kind::OutputSnapshot)
            work.outputs[sinks_.size() + i] = acquire_output(tap);
        // A pair tap skips the frames that were already in the chain when it was added.
        if (is_pair(taps_[i]) && processor_->has_next_input()) {
            work.befores[i] = acquire_output(tap);
            work.afters[i] = acquire_output(tap);
        }
    }
}

Lease<OutputBuffer> Pipeline::acquire_output(Tap& tap)
{
    Lease<OutputBuffer> buffer = tap.acquire();
    if (!buffer || buffer->frame()->size == processor_->chain().output_size())
        return buffer;
    tap.stop("the picture has changed its size");
    return {};
}

void Pipeline::submit_buffers(Work& work)
{
    for (size_t i = 0; i < sinks_.size(); ++i)
        if (work.outputs[i])
            sinks_[i]->submit(std::move(work.outputs[i]));
    // A tap that came with the following frame has no part in this one.
    for (size_t i = 0; i < work.copies.size(); ++i) {
        Tap& tap = *taps_[i];
        if (!follows_chain(tap.kind()) && work.fed) {
            tap.submit(std::move(work.copies[i]), *work.fed, chain_);
        } else if (tap.kind() == TapRequest::Kind::OutputSnapshot && work.taken) {
            tap.submit(std::move(work.outputs[sinks_.size() + i]), *work.taken, chain_);
        } else if (work.befores[i] && work.taken) {
            if (statistics_.noise) // Only this thread writes it.
                tap.note_noise(*statistics_.noise);
            tap.submit(std::move(work.befores[i]), *work.taken, chain_);
            tap.submit(std::move(work.afters[i]), *work.taken, chain_);
        }
    }
}

void Pipeline::account(const Work& work, Clock::time_point end, bool followed)
{
    const Chain& chain = processor_->chain();
    std::optional<FrameNoise> noise;
    // Reading the noise would wait for the following frame.
    if (!followed && chain.knows_noise() && end - noise_read_ > kNoisePeriod) {
        noise = chain.noise();
        noise_read_ = end;
    }

    const std::lock_guard lock(mutex_);
    if (noise || !chain.knows_noise())
        statistics_.noise = noise;
    // Time spent in the queue counts towards the previous frame.
    const auto start = std::max(work.start, statistics_.last_end);
    Profile& profile = statistics_.profile;
    if (std::exchange(new_chain_, false))
        profile = {.generation = profile.generation + 1};
    ++profile.frames;
    profile.elapsed += end - start;
    profile.own_work += work.own_work;
    timer_.estimate(chain, profile.costs);

    if (statistics_.frames == 0)
        statistics_.first_start = start;
    statistics_.frames += work.taken ? 1 : 0;
    statistics_.last_end = end;
    statistics_.busy += end - start;
    activity_ = {followed ? Activity::Kind::Processing : Activity::Kind::Idle, end};
}

} // namespace ungrain
