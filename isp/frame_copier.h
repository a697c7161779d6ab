#pragma once

#include "isp/frame.h"
#include "isp/opencl/kernel.h"

namespace ungrain {

/// Copies frames of one size on the device, between any two layouts.
class FrameCopier {
public:
    explicit FrameCopier(Device& device);

    void enqueue(const Frame& in, const Frame& out, Planes planes = {true, true});

private:
    Program program_;
    Kernel luma_;
    Kernel chroma_;
};

} // namespace ungrain
