#include "isp/api/head_start.h"

#include <utility>

#include "isp/opencl/device.h"

namespace ungrain::api {

void HeadStart::expect(const CallerPlanes& last)
{
    expected_ = last.on_host && !last.lent ? std::optional(last.packed.format) : std::nullopt;
}

void HeadStart::start(Chain& chain)
{
    if (!expected_)
        return;
    layout_ = Layout::packed(*expected_, chain.output_size());
    if (!result_ || result_->memory().size() != layout_.bytes())
        result_.emplace(device_, layout_.bytes());
    chain.take(layout_.frame(result_->buffer()));
    result_->to_host();
    done_ = device_.queue().fence(std::move(done_));
    has_frame_ = true;
}

void HeadStart::deliver(const CallerPlanes& caller, Port& port)
{
    has_frame_ = false;
    done_.wait();
    if (caller.on_host && caller.packed == layout_) {
        caller.copy_from(result_->memory());
        return;
    }
    if (!copier_)
        copier_.emplace(device_);
    copier_->enqueue(device_.queue(), layout_.frame(result_->buffer()), port.open(caller));
    port.close();
}

} // namespace ungrain::api
