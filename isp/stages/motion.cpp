#include "isp/stages/motion.h"

#include "kernels/sizes.h"

namespace ungrain {
namespace {

Size grid_of(Size size, int spacing)
{
    return {GRID_POINTS(size.width, spacing), GRID_POINTS(size.height, spacing)};
}

size_t vector_bytes(Size size, int spacing)
{
    return grid_of(size, spacing).area() * 2 * sizeof(int16_t);
}

} // namespace

size_t history_bytes(Size values)
{
    // Vectors that overhang the last row read on, into one more.
    return sizeof(int16_t) * Size{HISTORY_PITCH(values.width), values.height + 1}.area();
}

MotionSearch::MotionSearch(Device& device, Size size, int spacing)
    : size_(size), thumb_size_{divide_up(size.width, THUMB_SCALE), divide_up(size.height, THUMB_SCALE)},
      spacing_(spacing), program_(device, "motion.cl", {}, SCRATCH_OF(MOTION_ARRAYS)),
      thumbnail_(program_, "thumbnail"),
      search_(program_, "search"), thumbs_{Buffer(device, history_bytes(thumb_size_)),
                                           Buffer(device, history_bytes(thumb_size_))},
      thumb_vectors_{Buffer(device, vector_bytes(thumb_size_, THUMB_SPACING)),
                     Buffer(device, vector_bytes(thumb_size_, THUMB_SPACING))},
      vectors_{Buffer(device, vector_bytes(size, spacing)), Buffer(device, vector_bytes(size, spacing))}
{
}

Size MotionSearch::grid() const
{
    return grid_of(size_, spacing_);
}

void MotionSearch::enqueue(Queue& queue, const Plane& luma, const Buffer* history)
{
    const int last = now_;
    now_ = 1 - now_;
    thumbnail_.run(queue, {thumb_size_.width + 2 * HISTORY_MARGIN, thumb_size_.height},
                   size_.area() + 2 * thumb_size_.area(), luma, size_, thumbs_[now_]);
    if (!history) {
        thumb_vectors_[now_].clear(queue);
        vectors_[now_].clear(queue);
        return;
    }
    const auto search = [&](bool is_thumb, Size size, int spacing, const Buffer& before, auto& vectors) {
        const Size grid = grid_of(size, spacing);
        search_.run(queue, {grid.width * spacing, grid.height * spacing},
                    (is_thumb ? 4 : 3) * size.area() + 2 * vector_bytes(size, spacing), luma, thumbs_[now_],
                    before, size, static_cast<int>(is_thumb), spacing, thumb_vectors_[is_thumb ? last : now_],
                    vectors[last], vectors[now_]);
    };
    search(true, thumb_size_, THUMB_SPACING, thumbs_[last], thumb_vectors_);
    search(false, size_, spacing_, *history, vectors_);
}

} // namespace ungrain
