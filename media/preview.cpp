#include "media/preview.h"

namespace ungrain {

Aligner::Aligner(Queue& queue, ChainConfig config, Size input)
{
    std::erase_if(config.stages,
                  [](const StageConfig& stage) { return !stage.enabled || !stage.type->traits.moves; });
    if (!config.stages.empty())
        aligned_.emplace(queue, chain_.emplace(queue, config, input).output_size());
}

Frame Aligner::enqueue(const Frame& in)
{
    if (!chain_)
        return in;
    const Frame out = aligned_->frame(in);
    chain_->enqueue(in, out);
    return out;
}

void enqueue_preview(Queue& queue, FrameCopier& copier, Frame in, Frame out, Preview preview)
{
    if (preview == Preview::Split)
        in.size.width = out.size.width = round_up(out.size.width / 2, 2);
    if (preview != Preview::Off)
        copier.enqueue(queue, in, out);
}

} // namespace ungrain
