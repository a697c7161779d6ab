#include "isp/api/planes.h"

#include <algorithm>
#include <climits>
#include <cstring>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "isp/pixel_format.h"

namespace ungrain::api {
namespace {

/// Kernels count bytes in 32 bits.
constexpr size_t kMostBytes = INT_MAX;

bool is_unset(const UngrainPlane& plane)
{
    return !plane.data && plane.size == 0 && plane.fd == 0 && plane.offset == 0 && plane.stride == 0;
}

size_t memory_size(const UngrainPlane& plane, int index, bool on_host)
{
    if (on_host && !plane.data)
        throw UsageError(fmt::format("plane {} has no data; for a dma-buf, set the frame's 'memory'", index));
    if (on_host)
        return plane.size;
    const off_t size =
        (::fcntl(plane.fd, F_GETFL) & O_ACCMODE) == O_RDWR ? ::lseek(plane.fd, 0, SEEK_END) : -1;
    if (size < 0)
        throw UsageError(fmt::format(
            "plane {} has the descriptor {}, which must be a dma-buf that was exported with O_RDWR", index,
            plane.fd));
    return size;
}

/// Calls `visit` with each of the caller's rows, its offset in the packed layout, and its length.
void for_each_row(const CallerPlanes& caller, auto visit)
{
    for (int i = 0; i < caller.count(); ++i) {
        const UngrainPlane& plane = caller.planes[i];
        const Extent tight = caller.packed.extent(i);
        for (int row = 0; row < tight.rows; ++row)
            visit(static_cast<uint8_t*>(plane.data) + plane.offset + row * plane.stride,
                  tight.offset + row * tight.stride, tight.row_bytes);
    }
}

} // namespace

Size checked_size(int width, int height)
{
    if (std::min(width, height) < kMinSide || std::max(width, height) > kMaxSide)
        throw UsageError(fmt::format("the size is {}x{}, and each side must be from {} to {}", width, height,
                                     kMinSide, kMaxSide));
    return {width, height};
}

PixelFormat checked_format(int format)
{
    if (format < 0 || format >= std::ssize(pixel_formats()))
        throw UsageError(fmt::format("the format is {}; use one of UNGRAIN_FORMAT_*", format));
    return static_cast<PixelFormat>(format);
}

CallerPlanes::CallerPlanes(const UngrainFrame& frame)
    : packed(Layout::packed(checked_format(frame.format), checked_size(frame.width, frame.height))),
      on_host(frame.memory == UNGRAIN_MEMORY_HOST || frame.memory == UNGRAIN_MEMORY_LENT),
      lent(frame.memory == UNGRAIN_MEMORY_LENT), planes{frame.planes[0], frame.planes[1], frame.planes[2]}
{
    if (!on_host && frame.memory != UNGRAIN_MEMORY_DMA_BUF)
        throw UsageError(fmt::format("the memory is {}; use one of UNGRAIN_MEMORY_*", frame.memory));
    const bool follow_the_first = is_unset(planes[1]) && is_unset(planes[2]);
    for (int i = 0; i < count(); ++i) {
        UngrainPlane& plane = planes[i];
        const Extent tight = packed.extent(i);
        if (i > 0 && follow_the_first) {
            const Extent padded = Layout::padded(packed.format, packed.size, planes[0].stride).extent(i);
            plane = planes[0];
            plane.offset += padded.offset;
            plane.stride = padded.stride;
        } else if (is_unset(plane)) {
            throw UsageError(
                fmt::format("plane {} is not set, and {} has {}", i, to_string(packed.format), count()));
        } else if (plane.stride == 0) {
            plane.stride = tight.row_bytes;
        }

        if (plane.stride < tight.row_bytes)
            throw UsageError(fmt::format("plane {} has a stride of {}, but its rows need {} bytes", i,
                                         plane.stride, tight.row_bytes));
        if (plane.offset > kMostBytes || plane.stride > (kMostBytes - plane.offset) / tight.rows)
            throw UsageError(fmt::format("plane {} ends beyond 2 GiB; check its offset and stride", i));
        if (const size_t size = memory_size(plane, i, on_host); plane.offset + span(i) > size)
            throw UsageError(fmt::format(
                "plane {} of a {}x{} frame in {} ends at byte {}, but its memory has {}", i, frame.width,
                frame.height, to_string(packed.format), plane.offset + span(i), size));
    }
}

size_t CallerPlanes::span(int plane) const
{
    const Extent tight = packed.extent(plane);
    return planes[plane].stride * (tight.rows - 1) + tight.row_bytes;
}

void CallerPlanes::copy_to(std::span<uint8_t> memory) const
{
    for_each_row(*this, [&](uint8_t* row, size_t at, size_t bytes) { std::memcpy(&memory[at], row, bytes); });
}

void CallerPlanes::copy_from(std::span<const uint8_t> memory) const
{
    for_each_row(*this, [&](uint8_t* row, size_t at, size_t bytes) { std::memcpy(row, &memory[at], bytes); });
}

} // namespace ungrain::api
