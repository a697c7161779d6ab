#include "daemon/pipeline/processor.h"

#include "daemon/pipeline/profile.h"

namespace ungrain {

Processor::Processor(Device& device, const ChainConfig& config, const Format& format)
    : device_(device), input_(format.input), chain_(device, config, format.size), copier_(device),
      spare_(device, Layout::packed(PixelFormat::Nv12, format.size).bytes()),
      spare_frame_(Layout::packed(PixelFormat::Nv12, format.size).frame(spare_))
{
    chain_.warm_up(input_); // The copier's kernels too.
}

Processor::Outcome Processor::process(InputBuffer& input, Buffers outputs, Buffers copies)
{
    FrameInfo info;
    try {
        const Frame& in = input.enqueue_upload();
        info = in.info;
        deliver(in, copies, nullptr);
        enqueue(in, outputs);
    } catch (...) {
        device_.finish(); // What was queued before the failure still uses the leased memory.
        throw;
    }
    const auto before = thread_time();
    device_.finish();
    return {info, thread_time() - before};
}

void Processor::enqueue(const Frame& in, Buffers outputs)
{
    const Frame& target = choose_target(outputs);
    Frame picture = target;
    picture.color = in.color;
    picture.info = in.info;
    chain_.enqueue(in, picture);
    deliver(picture, outputs, &target);
}

/// `holder` has the picture already.
void Processor::deliver(const Frame& picture, Buffers buffers, const Frame* holder)
{
    for (const auto& buffer : buffers) {
        if (!buffer)
            continue;
        if (buffer->frame() && buffer->frame() != holder)
            copier_.enqueue(picture, *buffer->frame());
        buffer->enqueue_finish(picture);
    }
}

/// The chain writes into a sink's own buffer, unless other sinks would have to read it back slowly.
const Frame& Processor::choose_target(Buffers outputs) const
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
