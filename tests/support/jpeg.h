#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <turbojpeg.h>

#include "isp/frame.h"

namespace ungrain::test {

/// A gentle slope for each component, at any point of the picture. Up to 64x32 it stays within 8 bits.
inline double jpeg_scene(int frame, int component, double x, double y)
{
    return 30 + 10 * frame + (component == 0 ? x + 2 * y : component == 1 ? 2 * x + y : 140 - 2 * x + y);
}

/// That scene at the highest quality, with the standard Huffman tables unless `flags` make it progressive.
inline std::string make_jpeg(Size size, int frame = 0, int sampling = TJSAMP_422, int flags = 0)
{
    std::array<std::vector<uint8_t>, 3> planes;
    for (int i = 0; i < (sampling == TJSAMP_GRAY ? 1 : 3); ++i) {
        const int across = i == 0 ? 1 : tjMCUWidth[sampling] / 8;
        const int down = i == 0 ? 1 : tjMCUHeight[sampling] / 8;
        for (int y = 0; y < tjPlaneHeight(i, size.height, sampling); ++y)
            for (int x = 0; x < tjPlaneWidth(i, size.width, sampling); ++x)
                planes[i].push_back(
                    static_cast<uint8_t>(jpeg_scene(frame, i, (x + 0.5) * across, (y + 0.5) * down)));
    }
    const uint8_t* starts[] = {planes[0].data(), planes[1].data(), planes[2].data()};
    unsigned long length = tjBufSize(size.width, size.height, sampling);
    std::string jpeg(length, 0);
    auto* to = reinterpret_cast<uint8_t*>(jpeg.data());
    const std::unique_ptr<void, int (*)(tjhandle)> handle(tjInitCompress(), tjDestroy);
    if (tjCompressFromYUVPlanes(handle.get(), starts, size.width, nullptr, size.height, sampling, &to,
                                &length, 100, flags | TJFLAG_NOREALLOC) != 0)
        throw std::runtime_error(tjGetErrorStr2(handle.get()));
    return jpeg.substr(0, length);
}

/// As webcams send it.
inline std::string without_tables(std::string jpeg)
{
    const size_t first = jpeg.find("\xff\xc4");
    return jpeg.erase(first, jpeg.find("\xff\xda") - first);
}

/// Changes only the header.
inline std::string claiming(Size size, std::string jpeg)
{
    size_t at = jpeg.find("\xff\xc0") + 5;
    for (const int byte : {size.height >> 8, size.height, size.width >> 8, size.width})
        jpeg[at++] = static_cast<char>(byte);
    return jpeg;
}

} // namespace ungrain::test
