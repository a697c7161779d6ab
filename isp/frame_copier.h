#pragma once

#include <optional>

#include "isp/frame.h"
#include "isp/opencl/kernel.h"

namespace ungrain {

/// Copies frames of one size on the device, from any layout and sampling into NV12 or I420.
class FrameCopier {
public:
    explicit FrameCopier(Device& device);

    /// The first frame that is not 4:2:0 compiles kernels. RGB is coded as `in.color` says, in all planes.
    void enqueue(Queue& queue, const Frame& in, const Frame& out, Planes planes = {true, true});

private:
    struct Converters {
        explicit Converters(const Program& program);

        Kernel halve_chroma, from_rgb;
    };

    Device& device_;
    Program program_;
    Kernel luma_;
    Kernel chroma_;
    std::optional<Converters> converters_;
};

} // namespace ungrain
