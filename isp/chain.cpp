#include "isp/chain.h"

#include <algorithm>
#include <stdexcept>

#include "isp/frame_copier.h"
#include "isp/opencl/buffer.h"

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

} // namespace

struct Chain::Impl {
    Device& device;
    Size size;
    std::vector<Step> steps;
    /// Stages write these in turn. A chain of n stages needs at most n - 1.
    std::vector<std::unique_ptr<ScratchFrame>> scratch;
    std::optional<FrameCopier> copier;
    Meter copy_meter;
    bool timing = false;

    void run(const Frame& in, const Frame& out);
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
        step.stage->enqueue({step.config.params, step.planes, current, next});
        current = next;
    }
    if (untouched.luma || untouched.chroma)
        copy(in, out, untouched);
    device.charge(nullptr);
}

void Chain::Impl::copy(const Frame& in, const Frame& out, Planes planes)
{
    if (!copier)
        copier.emplace(device);
    device.charge(&copy_meter, timing);
    copier->enqueue(in, out, planes);
}

Chain::Chain(Device& device, const ChainConfig& config, Size size) : impl_(new Impl{device, size})
{
    for (const StageConfig& stage : config.stages)
        impl_->steps.push_back({stage, stage.type->make(device, stage.params, size)});
    for (size_t i = 1; i < std::min<size_t>(config.stages.size(), 3); ++i)
        impl_->scratch.push_back(std::make_unique<ScratchFrame>(device, size));
}

Chain::~Chain()
{
    // Queued launches still refer to our meters.
    try {
        impl_->device.charge(nullptr);
        impl_->device.finish();
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the device's next user meets the error
    }
}

void Chain::warm_up()
{
    ScratchFrame in(impl_->device, impl_->size);
    ScratchFrame out(impl_->device, impl_->size);
    // Planes whose strength is 0 run too, so that raising it later compiles nothing.
    for (Step& step : impl_->steps)
        step.stage->enqueue({step.config.params, {true, true}, in.frame(), out.frame()});
    impl_->copy(in.frame(), out.frame(), {true, true});
    impl_->device.charge(nullptr);
    impl_->device.finish();

    impl_->copy_meter = {};
    for (Step& step : impl_->steps)
        step.meter = {};
}

void Chain::enqueue(const Frame& in, const Frame& out)
{
    if (in.size != impl_->size || out.size != impl_->size)
        throw std::logic_error("the frame is not of the chain's size");
    for (Step& step : impl_->steps)
        step.planes = step.stage->planes(step.config.params);
    impl_->run(in, out);
}

std::vector<Chain::Cost> Chain::costs() const
{
    std::vector<Cost> costs;
    for (const Step& step : impl_->steps)
        costs.push_back({step.config.id, step.meter});
    if (impl_->copy_meter.launches > 0)
        costs.push_back({"copy", impl_->copy_meter});
    return costs;
}

void Chain::set_timing(bool on)
{
    impl_->timing = on;
}

} // namespace ungrain
