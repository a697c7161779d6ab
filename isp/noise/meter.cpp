#include "isp/noise/meter.h"

#include <algorithm>
#include <cmath>

#include "isp/opencl/device.h"
#include "kernels/sizes.h"
#include "kernels/weights/meter.h"

namespace ungrain {
namespace {

// Enough for an estimate within a few per cent, whatever the frame's size.
constexpr double kLumaBlocks = 1600;
constexpr double kChromaBlocks = 400;
/// Per block: room for U and V, from the current and the previous frame.
constexpr size_t kSamplesKept = size_t{4} * MEASURED_SIDE * MEASURED_SIDE;

Size choose_grid(Size plane, double most)
{
    const Size all{plane.width / MEASURED_SIDE, plane.height / MEASURED_SIDE};
    if (all.area() == 0)
        return {};
    const double thinning = std::max(std::sqrt(static_cast<double>(all.area()) / most), 1.0);
    return {static_cast<int>(std::ceil(all.width / thinning)),
            static_cast<int>(std::ceil(all.height / thinning))};
}

/// The blocks are few, so a GPU needs small tiles to use all its cores.
Schedule meter_schedule(Schedule schedule)
{
    schedule = list_schedule(schedule);
    if (schedule.group > 1)
        schedule.tile.width = schedule.lanes == 1 ? 16 : 64;
    return schedule;
}

} // namespace

Schedule list_schedule(Schedule schedule)
{
    schedule.tile = {256, 1};
    return schedule;
}

NoiseMeter::NoiseMeter(Queue& queue, Size size)
    : luma_grid_(choose_grid(size, kLumaBlocks)), chroma_grid_(choose_grid(size.half(), kChromaBlocks)),
      count_(std::max<size_t>(luma_grid_.area() + chroma_grid_.area(), 1)),
      program_(queue.device(), "meter.cl", {}, {}, meter_schedule(queue.device().schedule())),
      measure_(program_, "measure"), pool_(program_, "pool"), judge_(program_, "judge"),
      fit_(program_, "fit"), weigh_(program_, "weigh"), spread_(program_, "spread"),
      first_(queue.device(), std::as_bytes(std::span(weights::kMeterFirst))),
      second_(queue.device(), std::as_bytes(std::span(weights::kMeterSecond))),
      samples_(queue.device(), count_ * kSamplesKept),
      blocks_(queue.device(), count_ * sizeof(MeasuredBlock)),
      states_(queue.device(), 2 * sizeof(MeterState)), factors_(queue.device(), count_ * sizeof(float))
{
    for (Buffer* buffer : {&samples_, &blocks_, &states_})
        buffer->clear(queue);
}

void NoiseMeter::enqueue(Queue& queue, const Frame& frame, bool fresh, const Buffer& result)
{
    const Size blocks{static_cast<int>(count_), 1};
    const Size planes{1, 2};
    const std::tuple grids{luma_grid_, chroma_grid_};
    turn_ = 1 - turn_;
    measure_.run(queue, blocks, count_ * kSamplesKept + blocks_.size(), frame.y, frame.u, frame.v, frame.size,
                 grids, int{fresh}, turn_, first_, samples_, states_, blocks_);
    pool_.run(queue, planes, count_ * sizeof(MeasuredBlock::terms), blocks_, grids, int{fresh}, states_);
    judge_.run(queue, blocks, blocks_.size(), grids, second_, states_, blocks_);
    fit_.run(queue, planes, count_ * sizeof(MeasuredBlock::terms), blocks_, grids, states_, result);
    weigh_.run(queue, blocks, blocks_.size() / 2, grids, states_, blocks_);
    spread_.run(queue, blocks, 5 * factors_.size(), grids, states_, blocks_, factors_);
}

} // namespace ungrain
