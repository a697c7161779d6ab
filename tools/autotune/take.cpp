#include "tools/autotune/take.h"

#include "isp/opencl/device.h"
#include "media/metrics/samples.h"

namespace ungrain::autotune {

namespace {

constexpr int kLongestSide = 512;
constexpr int kCrops = 3;
constexpr int kCropSide = 160;

std::vector<int> positions(int side)
{
    const int crops = side > kLongestSide ? kCrops : 1;
    const int length = side > kLongestSide ? kCropSide : side;
    std::vector<int> result;
    for (int crop = 0; crop < crops; ++crop) {
        // Centred in its part of the side, and on a chroma sample.
        const int first = (side * (2 * crop + 1) / crops - length) / 4 * 2;
        for (int i = 0; i < length; ++i)
            result.push_back(first + i);
    }
    return result;
}

} // namespace

Cropper::Cropper(Device& device, Size size)
    : device_(device), layout_(Layout::packed(PixelFormat::I420, size)), whole_(device, layout_.bytes()),
      copier_(device), columns_(positions(size.width)), rows_(positions(size.height))
{
}

Pixels Cropper::crop(const Frame& frame)
{
    copier_.enqueue(device_.queue(), frame, whole());
    whole_.to_host();
    device_.finish();

    const HostPicture planes = host_picture(layout_, whole_.memory());
    Pixels pixels;
    for (size_t plane = 0; plane < planes.size(); ++plane) {
        const int step = plane == 0 ? 1 : 2;
        for (size_t y = 0; y < rows_.size(); y += step)
            for (size_t x = 0; x < columns_.size(); x += step)
                pixels.push_back(static_cast<uint8_t>(planes[plane].at(columns_[x] / step, rows_[y] / step)));
    }
    return pixels;
}

} // namespace ungrain::autotune
