#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "isp/frame.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/kernel.h"
#include "kernels/arguments.h"

namespace ungrain {

/// A geometric transform. Its steps apply in the order of the members.
struct Geometry {
    Rectangle crop;
    bool mirror_x = false; ///< Of the input's axes.
    bool mirror_y = false;
    bool transpose = false;
    Size size; ///< Of the result.
};

/// Crops, mirrors, transposes and scales 4:2:0 frames on the device (kernels/resample.cl). Making one
/// enqueues nothing, and its kernels are the same for every geometry.
class Resampler {
public:
    Resampler(Device& device, const Geometry& geometry);
    /// Only scales.
    Resampler(Device& device, Size from, Size to) : Resampler(device, {.crop = {0, 0, from}, .size = to}) {}

    /// `in` contains the crop. `out` gets the same chroma siting.
    void enqueue(Queue& queue, const Frame& in, const Frame& out);
    /// Runs the kernels once and waits, so that no later resampler has to compile.
    static void warm_up(Queue& queue);

private:
    /// The weights for luma, or for chroma in one siting.
    struct Filter {
        Filter(Device& device, const Geometry& geometry, std::optional<Siting> chroma);

        std::optional<Buffer> x_table, y_table;
        AxisLayout x{}, y{};
        int columns = 0; ///< The results that a work-group makes along x.
        Size area;       ///< To launch the kernel over.
    };

    Geometry geometry_;
    /// A reduction that is too large for one pass starts with another, into `reduced_`.
    std::unique_ptr<Resampler> first_;
    std::optional<Buffer> reduced_;
    Program program_;
    Kernel luma_kernel_, chroma_kernel_;
    std::optional<Filter> luma_;
    std::deque<Filter> chroma_; ///< One for each siting, which is only known once a frame arrives.
};

} // namespace ungrain
