#include "daemon/pipeline/processor.h"

#include "daemon/pipeline/profile.h"

namespace ungrain {

Processor::Processor(Device& device, const ChainConfig& config, Size size, size_t outputs)
    : device_(device), size_(size), chain_(device, config, size),
      spare_(device, Layout::packed(PixelFormat::Nv12, size).bytes()),
      spare_frame_(Layout::packed(PixelFormat::Nv12, size).frame(spare_))
{
    if (outputs > 1) {
        const Layout layout = Layout::packed(PixelFormat::Nv12, size);
        Buffer blank(device, layout.bytes());
        blank.clear();
        copier_.emplace(device).enqueue(layout.frame(blank), spare_frame_);
        device.finish();
    }
    chain_.warm_up();
    chain_.set_timing(true);
}

Processor::Outcome Processor::process(InputBuffer& input, std::span<const Lease<OutputBuffer>> outputs)
{
    FrameInfo info;
    try {
        const Frame& in = input.enqueue_upload();
        info = in.info;
        enqueue(in, outputs);
    } catch (...) {
        device_.finish(); // What was queued before the failure still uses the leased memory.
        throw;
    }
    const auto before = thread_time();
    device_.finish();
    return {info, thread_time() - before};
}

void Processor::enqueue(const Frame& in, std::span<const Lease<OutputBuffer>> outputs)
{
    const Frame& target = choose_target(outputs);
    Frame picture = target;
    picture.color = in.color;
    picture.info = in.info;
    chain_.enqueue(in, picture);

    for (const auto& output : outputs) {
        if (!output)
            continue;
        if (output->frame() && output->frame() != &target)
            copier_->enqueue(picture, *output->frame());
        output->enqueue_finish(picture);
    }
}

/// The chain writes into a sink's own buffer, unless other sinks would have to read it back slowly.
const Frame& Processor::choose_target(std::span<const Lease<OutputBuffer>> outputs) const
{
    size_t takers = 0;
    for (const auto& output : outputs)
        takers += output ? 1 : 0;
    for (const auto& output : outputs)
        if (output && output->frame() && (takers == 1 || output->readable()))
            return *output->frame();
    return spare_frame_;
}

} // namespace ungrain
