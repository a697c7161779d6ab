#include "isp/chain.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "isp/frame_copier.h"
#include "isp/noise/model.h"
#include "isp/opencl/buffer.h"
#include "isp/pixel_format.h"

namespace ungrain {
namespace {

// Rows start on a cache line.
constexpr int kRowAlignment = 64;

/// A frame that only the device sees.
class ScratchFrame {
public:
    ScratchFrame(Device& device, Size size) : layout_(aligned(size)), buffer_(device, layout_.bytes())
    {
        buffer_.clear();
    }

    Frame frame() { return layout_.frame(buffer_); }

private:
    static Layout aligned(Size size)
    {
        const size_t stride = round_up(size.width, kRowAlignment);
        return {PixelFormat::I420, size, stride,
                static_cast<size_t>(round_up(size.half().width, kRowAlignment)), stride * size.height};
    }

    Layout layout_;
    Buffer buffer_;
};

struct Step {
    StageConfig config;
    std::unique_ptr<Stage> stage;
    Meter meter;
    Planes planes; ///< What it writes in the current frame.
};

/// Whether a frame has nothing to do with the one before, as far as their metadata tell.
bool starts_afresh(const FrameInfo& last, const FrameInfo& next)
{
    constexpr int64_t kLongGapNs = 1'000'000'000;
    constexpr double kLargeStep = 1.5;
    // Long exposures are far apart too, but then no frames are missing.
    if (next.sequence < last.sequence ||
        (next.sequence - last.sequence > 2 && next.timestamp_ns - last.timestamp_ns > kLongGapNs))
        return true;
    const auto exposure = [](const FrameInfo& info) {
        return info.gain.value_or(1) * info.exposure_us.value_or(1);
    };
    return exposure(next) > kLargeStep * exposure(last) || exposure(last) > kLargeStep * exposure(next);
}

std::vector<const StageConfig*> enabled_stages(const ChainConfig& config)
{
    std::vector<const StageConfig*> stages;
    for (const StageConfig& stage : config.stages)
        if (stage.enabled)
            stages.push_back(&stage);
    return stages;
}

} // namespace

bool StageConfig::builds_like(const StageConfig& other) const
{
    return type == other.type && id == other.id && enabled == other.enabled &&
           std::ranges::all_of(params.table(), [&](const ParamSpec& spec) {
               return (spec.type != ParamType::Integer && spec.type != ParamType::Choice) ||
                      params.get(spec.name) == other.params.get(spec.name);
           });
}

bool ChainConfig::builds_like(const ChainConfig& other) const
{
    return noise == other.noise &&
           std::ranges::equal(enabled_stages(*this), enabled_stages(other),
                              [](const auto* a, const auto* b) { return a->builds_like(*b); });
}

bool ChainConfig::follows_gain() const
{
    return noise.profile.size() > 1 ||
           std::any_of(stages.begin(), stages.end(),
                       [](const StageConfig& stage) { return stage.enabled && stage.params.follows_gain(); });
}

struct Chain::Impl {
    Device& device;
    Size size;
    ChainConfig config;
    std::unique_ptr<NoiseModel> noise_model;
    std::vector<Step> steps;
    /// Stages write these in turn. A chain of n stages needs at most n - 1.
    std::vector<std::unique_ptr<ScratchFrame>> scratch;
    std::unique_ptr<ScratchFrame> converted;
    std::optional<FrameCopier> copier;
    Meter noise_meter;
    Meter copy_meter;
    FrameInfo last;
    bool timing = false;
    bool knows_noise = false;
    bool queued = false; ///< Launches that refer to our meters and buffers may be under way.

    void run(const Frame& in, const Frame& out);
    Frame convert(const Frame& in);
    void preview(Frame in, Frame out);
    void copy(const Frame& in, const Frame& out, Planes planes);
};

/// Luma and chroma each take their own way through the steps, and whichever step is the last to change
/// one writes it into `out`.
void Chain::Impl::run(const Frame& in, const Frame& out)
{
    int luma_steps = 0;
    int chroma_steps = 0;
    for (const Step& step : steps) {
        luma_steps += step.planes.luma;
        chroma_steps += step.planes.chroma;
    }
    const Planes untouched{luma_steps == 0, chroma_steps == 0};
    const auto target = [&](int steps_left) {
        return steps_left == 0 ? out : scratch[(steps_left - 1) % 2]->frame();
    };

    // The noise is followed as far as the last stage that asks for it.
    const auto follows_noise = [](const Step& step) {
        return (step.planes.luma || step.planes.chroma) && step.config.params.follows_noise();
    };
    auto followers = std::count_if(steps.begin(), steps.end(), follows_noise);
    knows_noise = followers > 0;
    device.charge(&noise_meter, timing);
    Noise noise = knows_noise ? noise_model->describe(in) : noise_model->unused();

    Frame current = in;
    for (Step& step : steps) {
        Frame next = current;
        if (step.planes.luma)
            next.y = target(--luma_steps).y;
        if (step.planes.chroma) {
            const Frame frame = target(--chroma_steps);
            next.u = frame.u;
            next.v = frame.v;
        }
        device.charge(&step.meter, timing);
        step.stage->enqueue({step.config.params, step.planes, current, next, noise});
        followers -= follows_noise(step);
        device.charge(&noise_meter, timing);
        if (followers > 0)
            noise = noise_model->pass_on(noise, step.stage->effect(step.config.params));
        current = next;
    }
    if (untouched.luma || untouched.chroma)
        copy(in, out, untouched);
    if (config.preview != Preview::Off)
        preview(in, out);
    device.charge(nullptr);
}

Frame Chain::Impl::convert(const Frame& in)
{
    if (!converted)
        converted = std::make_unique<ScratchFrame>(device, size);
    Frame result = converted->frame();
    result.color = in.color;
    result.info = in.info;
    // Stages read a whole plane of luma where it is.
    const bool planar = in.y.step == 1;
    if (planar)
        result.y = in.y;
    copy(in, result, {!planar, true});
    return result;
}

void Chain::Impl::preview(Frame in, Frame out)
{
    if (config.preview == Preview::Split)
        in.size.width = out.size.width = round_up(size.width / 2, 2);
    copy(in, out, {true, true});
}

void Chain::Impl::copy(const Frame& in, const Frame& out, Planes planes)
{
    if (!copier)
        copier.emplace(device);
    device.charge(&copy_meter, timing);
    copier->enqueue(in, out, planes);
}

Chain::Chain(Device& device, const ChainConfig& config, Size size)
    : impl_(new Impl{device, size, config, std::make_unique<NoiseModel>(device, config.noise, size)})
{
    for (const StageConfig* stage : enabled_stages(config))
        impl_->steps.push_back({*stage, stage->type->make(device, stage->params, size)});
    for (size_t i = 1; i < std::min<size_t>(impl_->steps.size(), 3); ++i)
        impl_->scratch.push_back(std::make_unique<ScratchFrame>(device, size));
}

Chain::~Chain()
{
    if (!impl_->queued)
        return;
    try {
        impl_->device.charge(nullptr);
        impl_->device.finish();
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the device's next user meets the error
    }
}

Size Chain::size() const
{
    return impl_->size;
}

const ChainConfig& Chain::config() const
{
    return impl_->config;
}

void Chain::warm_up(PixelFormat input)
{
    impl_->queued = true;
    ScratchFrame in(impl_->device, impl_->size);
    ScratchFrame out(impl_->device, impl_->size);
    // Planes whose strength is 0 run too, so that raising it later compiles nothing.
    const Noise noise = impl_->noise_model->warm_up(in.frame());
    for (Step& step : impl_->steps)
        step.stage->warm_up({step.config.params, {true, true}, in.frame(), out.frame(), noise});
    impl_->copy(in.frame(), out.frame(), {true, true});
    std::optional<Buffer> foreign;
    if (info_of(input).sampling != Sampling::Yuv420) {
        const Layout layout = Layout::packed(input, impl_->size);
        foreign.emplace(impl_->device, layout.bytes()).clear();
        impl_->convert(layout.frame(*foreign));
    }
    impl_->device.charge(nullptr);
    impl_->device.finish();
    impl_->queued = false;

    reset();
    impl_->noise_meter = {};
    impl_->copy_meter = {};
    for (Step& step : impl_->steps)
        step.meter = {};
}

void Chain::enqueue(const Frame& in, const Frame& out)
{
    if (in.size != impl_->size || out.size != impl_->size)
        throw std::logic_error("the frame is not of the chain's size");
    if (starts_afresh(std::exchange(impl_->last, in.info), in.info))
        reset();
    for (Step& step : impl_->steps) {
        step.config.params.follow(in.info.gain.value_or(1));
        step.planes = step.stage->planes(step.config.params);
    }
    impl_->queued = true;
    const bool direct = in.sampling == Sampling::Yuv420 || impl_->steps.empty();
    impl_->run(direct ? in : impl_->convert(in), out);
}

void Chain::change(const ChainConfig& config)
{
    if (!config.builds_like(impl_->config)) {
        Chain successor(impl_->device, config, impl_->size);
        change(successor);
        return;
    }
    impl_->config = config;
    auto step = impl_->steps.begin();
    for (const StageConfig* stage : enabled_stages(config))
        (step++)->config = *stage;
}

void Chain::change(Chain& successor)
{
    std::swap(impl_, successor.impl_);
    Impl& old = *successor.impl_;
    impl_->last = old.last;
    impl_->timing = old.timing;
    std::swap(impl_->converted, old.converted);
    if (impl_->config.noise == old.config.noise)
        std::swap(impl_->noise_model, old.noise_model);
    for (Step& step : impl_->steps)
        for (Step& other : old.steps)
            if (step.config.builds_like(other.config))
                std::swap(step.stage, other.stage);
}

void Chain::reset()
{
    impl_->noise_model->reset();
    for (Step& step : impl_->steps)
        step.stage->reset();
}

FrameNoise Chain::noise() const
{
    return impl_->noise_model->read();
}

bool Chain::knows_noise() const
{
    return impl_->knows_noise;
}

std::vector<Chain::Cost> Chain::costs() const
{
    std::vector<Cost> all;
    costs(all);
    return all;
}

void Chain::costs(std::vector<Cost>& into) const
{
    size_t count = 0;
    const auto add = [&](std::string_view id, const Meter& meter) {
        Cost& cost = count < into.size() ? into[count] : into.emplace_back();
        cost.id = id;
        cost.meter = meter;
        ++count;
    };
    if (impl_->noise_meter.launches > 0)
        add("noise", impl_->noise_meter);
    for (const Step& step : impl_->steps)
        add(step.config.id, step.meter);
    if (impl_->copy_meter.launches > 0)
        add("copy", impl_->copy_meter);
    into.resize(count);
}

void Chain::set_timing(bool on)
{
    impl_->timing = on;
}

} // namespace ungrain
