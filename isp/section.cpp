#include "isp/section.h"

#include <algorithm>

namespace ungrain {

void Section::Shared::copy(const Frame& in, const Frame& out, Planes planes)
{
    if (!copier)
        copier.emplace(queue->device());
    queue->charge(&copy_meter, timing);
    copier->enqueue(*queue, in, out, planes);
    queue->charge(nullptr);
}

Section::Section(Shared& shared, const NoiseConfig& noise, Size size, const Section* before)
    : size(size), output_size(size), noise_model(std::make_unique<NoiseModel>(*shared.queue, noise, size)),
      shared_(shared), before_(before)
{
}

bool Section::takes(const StageConfig& config) const
{
    return steps.empty() || (!moves() && config.type->traits.delay(config.params) == 0);
}

void Section::add(const StageConfig& config)
{
    delay += config.type->traits.delay(config.params);
    output_size = config.type->traits.output_size(config.params, size);
    steps.push_back({config, config.type->make(*shared_.queue, config.params, size)});
}

void Section::allocate()
{
    Queue& queue = *shared_.queue;
    for (size_t i = 1; i < std::min<size_t>(steps.size(), 3); ++i)
        scratch_.emplace_back(queue, size);
    ahead_.reserve(delay);
    entries_.resize(delay + 1);
    for (Entry& entry : entries_) {
        if (before_ || delay > 0)
            entry.storage = std::make_unique<ScratchFrame>(queue, size);
        if (before_ && !before_->moves())
            entry.noise = std::make_unique<StoredNoise>(queue.device(), size);
    }
}

void Section::warm_up()
{
    Queue& queue = *shared_.queue;
    ScratchFrame in(queue, size);
    ScratchFrame out(queue, size);
    std::optional<ScratchFrame> resized;
    if (output_size != size)
        resized.emplace(queue, output_size);
    // Planes whose strength is 0 run too, so that raising it later compiles nothing.
    const Noise noise = noise_model->warm_up(queue, in.frame());
    const std::vector<Frame> ahead(delay, in.frame());
    for (Step& step : steps)
        step.stage->warm_up({queue,
                             step.config.params,
                             {true, true},
                             in.frame(),
                             (resized && &step == &steps.back() ? *resized : out).frame(),
                             noise,
                             std::span(ahead).first(&step == steps.data() ? delay : 0)});
    shared_.copy(in.frame(), out.frame());
    queue.finish();
    forget();
}

void Section::receive(const Frame& in, bool fresh)
{
    Entry& entry = entries_.at(waiting++);
    entry.fresh = fresh;
    entry.frame = in;
    if (delay == 0 && (in.sampling == Sampling::Yuv420 || steps.empty()))
        return;
    if (!entry.storage)
        entry.storage = std::make_unique<ScratchFrame>(*shared_.queue, size);
    entry.frame = entry.storage->frame(in);
    // Planar luma is read in place, unless a delay means that it is needed after the caller reuses the
    // buffer.
    const bool in_place = delay == 0 && in.y.step == 1;
    if (in_place)
        entry.frame.y = in.y;
    shared_.copy(in, entry.frame, {!in_place, true});
}

FrameInfo Section::run(const Frame& out)
{
    const FrameInfo info = entries_.front().frame.info;
    process(out, false);
    return info;
}

void Section::run(Section& next)
{
    Entry& entry = next.entries_.at(next.waiting++);
    entry.fresh = entries_.front().fresh;
    entry.frame = entry.storage->frame(entries_.front().frame);
    const Noise noise = process(entry.frame, entry.noise != nullptr);
    if (entry.noise)
        entry.noise->store(*shared_.queue, noise);
}

void Section::forget()
{
    noise_model->reset();
    for (Step& step : steps)
        step.stage->reset();
}

Noise Section::process(const Frame& out, bool hand_on_noise)
{
    const Entry& entry = entries_.front();
    if (entry.fresh)
        forget();
    ahead_.clear();
    for (size_t i = 1; i < waiting && !entries_[i].fresh; ++i)
        ahead_.push_back(entries_[i].frame);
    for (Step& step : steps) {
        step.config.params.follow(entry.frame.info.gain.value_or(1));
        step.planes = step.stage->planes(step.config.params);
    }
    if (output_size != size)
        steps.back().planes = {true, true};

    const Noise noise = filter(entry, out, hand_on_noise);
    std::rotate(entries_.begin(), entries_.begin() + 1, entries_.end());
    --waiting;
    return noise;
}

/// Luma and chroma pass through the steps independently. The last step that changes each of them writes it
/// directly into `out`.
Noise Section::filter(const Entry& entry, const Frame& out, bool hand_on_noise)
{
    Queue& queue = *shared_.queue;
    int luma_steps = 0;
    int chroma_steps = 0;
    for (const Step& step : steps) {
        luma_steps += step.planes.luma;
        chroma_steps += step.planes.chroma;
    }
    const Planes untouched{luma_steps == 0, chroma_steps == 0};
    const auto target = [&](int steps_left) {
        return steps_left == 0 ? out : scratch_[(steps_left - 1) % 2].frame();
    };

    // The noise description is only updated up to the last stage that uses it.
    const auto follows_noise = [](const Step& step) {
        return (step.planes.luma || step.planes.chroma) && step.config.params.follows_noise();
    };
    auto followers = std::ranges::count_if(steps, follows_noise) + (hand_on_noise ? 1 : 0);
    knows_noise = followers > 0 && !entry.noise;
    queue.charge(&shared_.noise_meter, shared_.timing);
    Noise noise = entry.noise   ? entry.noise->noise()
                  : knows_noise ? noise_model->describe(queue, entry.frame, ahead_)
                                : noise_model->unused();

    Frame current = entry.frame;
    for (Step& step : steps) {
        Frame next = current;
        if (&step == &steps.back())
            next.size = output_size;
        if (step.planes.luma)
            next.y = target(--luma_steps).y;
        if (step.planes.chroma) {
            const Frame frame = target(--chroma_steps);
            next.u = frame.u;
            next.v = frame.v;
        }
        queue.charge(&step.meter, shared_.timing);
        followers -= follows_noise(step);
        step.stage->enqueue({queue, step.config.params, step.planes, current, next, noise,
                             std::span(ahead_).first(&step == steps.data() ? ahead_.size() : 0),
                             followers > 0});
        queue.charge(&shared_.noise_meter, shared_.timing);
        if (followers > 0)
            noise = noise_model->pass_on(queue, noise, step.stage->effect(step.config.params));
        current = next;
    }
    queue.charge(nullptr);
    if (untouched.luma || untouched.chroma)
        shared_.copy(entry.frame, out, untouched);
    return noise;
}

} // namespace ungrain
