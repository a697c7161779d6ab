#include "isp/stages/changes.h"

#include "isp/opencl/device.h"
#include "kernels/sizes.h"

namespace ungrain {
namespace {

size_t column_sums_bytes(int width, int luma_rows)
{
    return sizeof(int16_t) * Size{LEVEL_PITCH(width), divide_up(luma_rows, CHECKED_ROWS)}.area();
}

/// A chroma row has half as many runs as a luma row, so the tile is wide enough for chroma to keep all
/// work-items busy too.
Schedule compare_schedule(Schedule schedule)
{
    schedule.tile = {512, CHECKED_ROWS};
    return wide_schedule(schedule);
}

} // namespace

ChangeFinder::ChangeFinder(Queue& queue, Size size)
    : size_(size),
      program_(queue.device(), "changes.cl", {}, {}, compare_schedule(queue.device().schedule())),
      compare_(program_, "compare"), conclude_(program_, "conclude"),
      luma_sums_(queue.device(), column_sums_bytes(size.width, size.height)),
      chroma_sums_(queue.device(), column_sums_bytes(size.half().width, size.height)),
      result_(queue.device(), sizeof(Changes))
{
    for (Buffer* buffer : {&luma_sums_, &chroma_sums_, &result_})
        buffer->clear(queue);
}

void ChangeFinder::compare(Queue& queue, const Frame& frame)
{
    compare_.run(queue, size_, size_.area() * 3 / 2 + 2 * (luma_sums_.size() + chroma_sums_.size()), frame.y,
                 frame.u, frame.v, size_, luma_sums_, chroma_sums_, result_);
}

void ChangeFinder::conclude(Queue& queue, const Plane& luma, const Noise::Arguments& strength,
                            const Buffer& history, const Buffer& vectors, int spacing, bool forget)
{
    conclude_.run(queue, {1, 1}, 0, luma, size_, strength, history, vectors, spacing, int{forget}, result_);
}

} // namespace ungrain
