#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/unique_fd.h"
#include "daemon/pipeline/source.h"
#include "isp/frame_copier.h"
#include "isp/opencl/mapping.h"
#include "tests/support/picture.h"
#include "tests/support/test_device.h"

namespace ungrain::test {

/// Stands in for a dma-buf. What is not painted is 0xFF.
class CameraMemory {
public:
    explicit CameraMemory(size_t bytes) : fd_(create(bytes)), mapping_(fd_.get(), bytes)
    {
        std::ranges::fill(mapping_.memory(), 0xFF);
    }

    int fd() const { return fd_.get(); }

    void write(std::string_view bytes, size_t offset) const
    {
        std::ranges::copy(bytes, &mapping_.memory()[offset]);
    }
    void paint(const Samples& samples, size_t offset, size_t stride, int step = 1) const
    {
        uint8_t* const start = mapping_.memory().data() + offset;
        const double* value = samples.values.data();
        for (int y = 0; y < samples.size.height; ++y)
            for (int x = 0; x < samples.size.width; ++x)
                start[y * stride + x * step] = static_cast<uint8_t>(*value++);
    }
    void paint_interleaved_chroma(const Picture& picture, size_t offset, size_t stride) const
    {
        paint(picture[1], offset, stride, 2);
        paint(picture[2], offset + 1, stride, 2);
    }

private:
    static UniqueFd create(size_t bytes)
    {
        UniqueFd fd(memfd_create("frame", MFD_CLOEXEC));
        EXPECT_EQ(ftruncate(fd.get(), static_cast<off_t>(bytes)), 0);
        return fd;
    }

    UniqueFd fd_;
    Mapping mapping_;
};

/// What kernels find in a lent buffer.
inline Picture picture_in(InputBuffer& buffer)
{
    const Frame& frame = buffer.enqueue_upload();
    DeviceFrame seen(frame.size);
    FrameCopier(device()).enqueue(device().queue(), frame, seen.frame());
    return seen.read();
}

} // namespace ungrain::test
