#include "daemon/pipeline/processor.h"

#include <algorithm>

namespace ungrain {

Processor::Processor(Device& device, const ChainConfig& config, const Format& format)
    : device_(device), input_(format.input), chain_(device, config, format.size), copier_(device)
{
    chain_.warm_up(input_); // The copier's kernels too.
    allocate();
}

void Processor::allocate()
{
    pending_.resize(chain_.delay() + 1);
    aligner_.emplace(device_.queue(), chain_.config(), chain_.size());
    if (!spare_ || spare_frame_.size != chain_.output_size())
        spare_frame_ = spare_.emplace(device_.queue(), chain_.output_size()).frame();
}

FrameInfo Processor::feed(InputBuffer& input, Preview preview, Buffers copies, bool keep)
{
    const Frame& in = input.enqueue_upload();
    deliver(in, copies, nullptr);
    Pending& pending = pending_.at(chain_.held());
    pending.captured = input.captured;
    pending.preview = preview;
    pending.input = in;
    pending.kept = keep || preview != Preview::Off || chain_.delay() == 0;
    if (pending.kept && chain_.delay() > 0) {
        if (!pending.storage)
            pending.storage = std::make_unique<ScratchFrame>(device_.queue(), in.size);
        pending.input = pending.storage->frame(in);
        copier_.enqueue(device_.queue(), in, pending.input);
    }
    chain_.feed(in);
    return in.info;
}

FrameInfo Processor::take(Buffers outputs, Buffers befores, Buffers afters)
{
    const Pending& pending = pending_.front();
    const bool paired = std::ranges::any_of(afters, [](const auto& buffer) { return bool(buffer); });
    const Frame& target = choose_target(outputs, paired);
    Frame picture = target;
    picture.color = pending.input.color;
    picture.siting = pending.input.siting;
    picture.info = chain_.take(picture);
    if (paired || pending.preview != Preview::Off) {
        const Frame aligned = aligner_->enqueue(pending.input);
        deliver(aligned, befores, nullptr);
        deliver(picture, afters, nullptr);
        enqueue_preview(device_.queue(), copier_, aligned, picture, pending.preview);
    }
    deliver(picture, outputs, &target);
    for (const auto& output : outputs)
        if (output)
            output->captured = pending.captured;
    std::rotate(pending_.begin(), pending_.begin() + 1, pending_.end());
    return picture.info;
}

/// `holder` has the picture already.
void Processor::deliver(const Frame& picture, Buffers buffers, const Frame* holder)
{
    for (const auto& buffer : buffers) {
        if (!buffer)
            continue;
        if (buffer->frame() && buffer->frame() != holder)
            copier_.enqueue(device_.queue(), picture, *buffer->frame());
        buffer->enqueue_finish(picture);
    }
}

/// The chain writes into a sink's own buffer, unless other sinks would have to read it back slowly.
const Frame& Processor::choose_target(Buffers outputs, bool paired) const
{
    size_t takers = paired ? 1 : 0;
    for (const auto& output : outputs)
        takers += output ? 1 : 0;
    for (const auto& output : outputs)
        if (output && output->frame() && (takers == 1 || output->readable()))
            return *output->frame();
    return spare_frame_;
}

} // namespace ungrain
