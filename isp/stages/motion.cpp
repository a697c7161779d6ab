#include "isp/stages/motion.h"

#include "isp/opencl/device.h"

namespace ungrain {
namespace {

// As in kernels/history.cl and kernels/motion.cl.
constexpr int kMargin = 32;
constexpr int kThumbScale = 4;
constexpr int kThumbSpacing = 8;

Size grid_of(Size size, int spacing)
{
    return {divide_up(size.width, spacing) + 1, divide_up(size.height, spacing) + 1};
}

size_t vector_bytes(Size size, int spacing)
{
    return grid_of(size, spacing).area() * 2 * sizeof(int16_t);
}

size_t scratch_bytes(Size tile, int lanes)
{
    constexpr size_t kSearchBytes = 120;
    const size_t strips = 9 * sizeof(int) * (16 / lanes);
    return sizeof(int16_t) * tile_area(tile, 8, lanes) + tile.area() / 64 * (kSearchBytes + strips);
}

} // namespace

size_t history_bytes(Size values)
{
    // Vectors that overhang the last row read on, into one more.
    return sizeof(int16_t) * Size{round_up(values.width, 64) + 2 * kMargin, values.height + 1}.area();
}

MotionSearch::MotionSearch(Device& device, Size size, int spacing)
    : size_(size), thumb_size_{divide_up(size.width, kThumbScale), divide_up(size.height, kThumbScale)},
      spacing_(spacing), program_(device, "motion.cl", {},
                                  [&](Size tile) { return scratch_bytes(tile, device.schedule().lanes); }),
      thumbnail_(program_, "thumbnail"),
      search_(program_, "search"), thumbs_{Buffer(device, history_bytes(thumb_size_)),
                                           Buffer(device, history_bytes(thumb_size_))},
      thumb_vectors_{Buffer(device, vector_bytes(thumb_size_, kThumbSpacing)),
                     Buffer(device, vector_bytes(thumb_size_, kThumbSpacing))},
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
    thumbnail_.run(queue, {thumb_size_.width + 2 * kMargin, thumb_size_.height},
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
    search(true, thumb_size_, kThumbSpacing, thumbs_[last], thumb_vectors_);
    search(false, size_, spacing_, *history, vectors_);
}

} // namespace ungrain
