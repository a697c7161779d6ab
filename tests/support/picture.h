#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "isp/frame.h"
#include "isp/opencl/buffer.h"

namespace ungrain::test {

/// One component in unrounded code values.
struct Samples {
    Size size;
    std::vector<double> values;

    Samples() = default;
    explicit Samples(Size of, double value = 0) : size(of), values(of.area(), value) {}

    /// A sample outside is the nearest one inside.
    double operator()(int x, int y) const
    {
        return values[std::clamp(y, 0, size.height - 1) * size.width + std::clamp(x, 0, size.width - 1)];
    }
    double& at(int x, int y) { return values[y * size.width + x]; }
    bool operator==(const Samples&) const = default;
};

/// Samples whose value at (x, y) is f(x, y).
template <class F>
Samples generate(Size size, F f)
{
    Samples result(size);
    for (int y = 0; y < size.height; ++y)
        for (int x = 0; x < size.width; ++x)
            result.at(x, y) = f(x, y);
    return result;
}

/// Y, U and V.
using Picture = std::array<Samples, 3>;

enum class Content {
    Scene,  ///< Gradients, edges and mild noise.
    Static, ///< Every value, at random.
    Stars,  ///< White dots on black.
    Flat,
};

Picture make_picture(Size size, Content content, unsigned seed);

/// A frame on the test device, with `padding` guard bytes after each row and around each plane.
class DeviceFrame {
public:
    explicit DeviceFrame(Size size, PixelFormat format = PixelFormat::Nv12, int padding = 0);

    Frame& frame() { return frame_; }
    void write(const Picture& picture);
    /// Waits for the device, and fails the test if a guard byte has changed.
    Picture read();

private:
    Layout layout_;
    SharedBuffer memory_;
    Frame frame_;
};

} // namespace ungrain::test
