#pragma once

#include "tests/tools/fixture.h"

namespace ungrain::test {

/// Runs the programs that have the test stages. Their input is in.i420, whose frames all differ.
class Staged : public Tool {
protected:
    static constexpr Size kClip{64, 48};
    static constexpr size_t kCount = 9;

    Staged() { scratch.write("in.i420", random_bytes(kCount * bytes_of(kClip), 1)); }

    static size_t bytes_of(Size size) { return Layout::packed(PixelFormat::I420, size).bytes(); }
    static std::string program(const std::string& name)
    {
        return "'" UNGRAIN_BIN_DIR "/staged/" + name + "' ";
    }

    /// The frames of a raw file.
    std::vector<std::string> frames(const std::string& name, Size size = kClip) const
    {
        const std::string all = scratch.read(name);
        std::vector<std::string> each;
        for (size_t at = 0; at < all.size(); at += bytes_of(size))
            each.push_back(all.substr(at, bytes_of(size)));
        return each;
    }

    /// What `wait` makes of the input.
    std::vector<std::string> waited(size_t delay = 1, size_t count = kCount) const
    {
        std::vector<std::string> result = frames("in.i420");
        result.resize(count);
        for (size_t i = 0; i < count; ++i)
            result[i] = result[i].substr(0, kClip.area()) +
                        result[std::min(i + delay, count - 1)].substr(kClip.area());
        return result;
    }

    /// What `halve` makes of frames.
    static std::vector<std::string> halved(std::vector<std::string> frames)
    {
        const Layout layout = Layout::packed(PixelFormat::I420, kClip);
        for (std::string& frame : frames) {
            std::string half;
            for (int plane = 0; plane < 3; ++plane) {
                const Extent extent = layout.extent(plane);
                for (int y = 0; y < extent.rows; y += 2)
                    half += frame.substr(extent.offset + y * extent.stride, extent.row_bytes / 2);
            }
            frame = half;
        }
        return frames;
    }
};

} // namespace ungrain::test
