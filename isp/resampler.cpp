#include "isp/resampler.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include "isp/opencl/device.h"
#include "isp/scratch_frame.h"
#include "kernels/sizes.h"

namespace ungrain {
namespace {

constexpr int kLobes = 3;
/// The limit for one pass. Sums of many more taps would lose precision.
constexpr int kLargestReduction = 16;

size_t local_bytes(const Schedule& plan)
{
    size_t bytes = 0;
    RESAMPLE_ARRAYS(2);
    return bytes;
}

/// The tile's width is fixed, since it must hold the inputs of a vector of results at the largest reduction.
Schedule resample_schedule(const Device& device)
{
    Schedule plan = device.schedule();
    plan.tile = plan.lanes == 16 ? Size{448, 64} : Size{256, 8};
    while (plan.tile.height > plan.lanes && local_bytes(plan) > device.info().local_memory / 2)
        plan.tile.height /= 2;
    return plan;
}

/// The declared scratch size does not shrink with the tile, so a device with too little memory is refused.
Program resample_program(Device& device)
{
    const Schedule plan = resample_schedule(device);
    return {device, "resample.cl", {}, [&](const Schedule&) { return local_bytes(plan); }, plan};
}

double lanczos(double x)
{
    const double angle = std::numbers::pi * x;
    if (std::abs(x) >= kLobes)
        return 0;
    return x == 0 ? 1 : kLobes * std::sin(angle) * std::sin(angle / kLobes) / (angle * angle);
}

/// One axis of a plane. Places are in luma samples, of which sample i spans i to i + 1.
struct Axis {
    int start, length; ///< Of the crop.
    bool mirrored;
    int result_length;
    int pitch = 1;                          ///< From one of the plane's samples to the next.
    double first_in = 0.5, first_out = 0.5; ///< The place of its first sample.

    int count() const { return divide_up(result_length, pitch); }
    double ratio() const { return static_cast<double>(length) / result_length; }
    /// Where a result lies in the input plane, in that plane's samples.
    double centre(int index) const
    {
        const double along = (first_out + index * pitch) * ratio();
        return (start + (mirrored ? length - along : along) - first_in) / pitch;
    }
};

/// As AxisLayout describes it.
struct WeightTable {
    explicit WeightTable(const Axis& axis);

    int first(int index) const { return values[size_t{1} * index * (layout.taps + 1)]; }
    /// How many inputs the results from `from` to `to` need together.
    int span(int from, int to) const { return std::abs(first(to) - first(from)) + layout.taps; }

    AxisLayout layout;
    std::vector<int16_t> values;
};

WeightTable::WeightTable(const Axis& axis)
{
    const int low = axis.start / axis.pitch;
    const int high = (axis.start + axis.length - 1) / axis.pitch;
    const double width = std::max(axis.ratio(), 1.0);
    const bool copies = axis.ratio() == 1 && axis.centre(0) == std::floor(axis.centre(0));
    const double reach = copies ? 0.5 : kLobes * width;
    const int window = static_cast<int>(std::ceil(2 * reach));
    layout = {.count = axis.count(), .taps = std::min(window, high - low + 1)};

    std::vector<double> weights;
    for (int i = 0; i < layout.count; ++i) {
        const double centre = axis.centre(i);
        const int from = static_cast<int>(std::floor(centre - reach)) + 1;
        const int first = std::clamp(from, low, high + 1 - layout.taps);
        // The weights of inputs outside the crop go to the nearest one inside.
        weights.assign(layout.taps, 0);
        for (int at = from; at < from + window; ++at)
            weights[std::clamp(at, low, high) - first] += lanczos((at - centre) / width);

        // Rounding the running sum makes the weights add up to exactly one.
        std::partial_sum(weights.begin(), weights.end(), weights.begin());
        values.push_back(static_cast<int16_t>(first));
        long before = 0;
        for (const double sum : weights) {
            const long rounded = std::lround(sum / weights.back() * int{kWeightOne});
            values.push_back(static_cast<int16_t>(rounded - std::exchange(before, rounded)));
        }
    }
}

Size transposed_if(bool transpose, Size size)
{
    return transpose ? Size{size.height, size.width} : size;
}

} // namespace

Resampler::Filter::Filter(Device& device, const Geometry& geometry, std::optional<Siting> chroma)
{
    const Rectangle& crop = geometry.crop;
    const Size result = transposed_if(geometry.transpose, geometry.size);
    Axis across{crop.x, crop.size.width, geometry.mirror_x, result.width};
    Axis down{crop.y, crop.size.height, geometry.mirror_y, result.height};
    if (chroma) {
        // Without scaling, a sample stays with its block of 2x2 pixels, so that it is copied exactly.
        const Siting siting = result == crop.size ? Siting::Center : *chroma;
        across.pitch = down.pitch = 2;
        across.first_in = siting == Siting::Center ? 1 : 0.5;
        down.first_in = siting == Siting::TopLeft ? 0.5 : 1;
        across.first_out = (geometry.transpose ? down : across).first_in;
        down.first_out = (geometry.transpose ? across : down).first_in;
    }
    const WeightTable x_weights(across);
    const WeightTable y_weights(down);
    x = x_weights.layout;
    y = y_weights.layout;
    x_table.emplace(device, std::as_bytes(std::span(x_weights.values)));
    y_table.emplace(device, std::as_bytes(std::span(y_weights.values)));

    // A group computes as many vectors of results as its tile holds inputs for, starting at an aligned input.
    const Schedule schedule = resample_schedule(device);
    const auto fits = [&] {
        for (int i = 0; i < x.count; i += columns)
            if (x_weights.span(i, std::min(i + columns, x.count) - 1) + schedule.lanes - 1 >
                schedule.tile.width)
                return false;
        return true;
    };
    for (columns = schedule.tile.width; !fits();)
        columns -= schedule.lanes;
    area = {divide_up(x.count, columns) * schedule.tile.width, y.count};
}

Resampler::Resampler(Device& device, const Geometry& geometry)
    : geometry_(geometry), program_(resample_program(device)), luma_kernel_(program_, "resample_luma"),
      chroma_kernel_(program_, "resample_chroma")
{
    const auto halfway = [](int from, int to) { return from > kLargestReduction * to ? 8 * to : to; };
    const Size from = transposed_if(geometry.transpose, geometry.crop.size);
    Geometry first = geometry;
    first.size = {halfway(from.width, geometry.size.width), halfway(from.height, geometry.size.height)};
    if (first.size != geometry.size) {
        first_ = std::make_unique<Resampler>(device, first);
        reduced_.emplace(device, Layout::packed(PixelFormat::I420, first.size).bytes());
        geometry_ = {.crop = {0, 0, first.size}, .size = geometry.size};
    }
    luma_.emplace(device, geometry_, std::nullopt);
    for (const Siting siting : {Siting::Center, Siting::Left, Siting::TopLeft})
        chroma_.emplace_back(device, geometry_, siting);
}

void Resampler::enqueue(Queue& queue, const Frame& in, const Frame& out)
{
    const auto [x, y, crop] = geometry_.crop;
    const Frame from = first_ ? Layout::packed(PixelFormat::I420, crop).frame(*reduced_) : in;
    if (first_)
        first_->enqueue(queue, in, from);
    if (x + crop.width > from.size.width || y + crop.height > from.size.height || out.size != geometry_.size)
        throw std::logic_error("a resampler was given frames of other sizes");
    const auto run = [&](Kernel& kernel, const Filter& filter, size_t bytes, const auto&... arguments) {
        kernel.run(queue, filter.area, bytes, arguments..., *filter.x_table, *filter.y_table, filter.x,
                   filter.y, filter.columns, int{geometry_.transpose});
    };
    run(luma_kernel_, *luma_, crop.area() + geometry_.size.area(), from.y, out.y, from.size);
    run(chroma_kernel_, chroma_[static_cast<size_t>(in.siting)],
        2 * (crop.half().area() + geometry_.size.half().area()), from.u, from.v, out.u, out.v,
        from.size.half());
}

void Resampler::warm_up(Queue& queue)
{
    constexpr Size kSize{16, 16};
    ScratchFrame in(queue, kSize);
    ScratchFrame out(queue, kSize);
    Resampler resampler(queue.device(), kSize, kSize);
    resampler.enqueue(queue, in.frame(), out.frame());
    queue.finish();
}

} // namespace ungrain
