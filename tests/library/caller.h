#pragma once

#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <ungrain/ungrain.h>

#include "isp/frame.h"
#include "tests/support/scratch.h"

namespace ungrain::test {

using Context = std::unique_ptr<UngrainContext, decltype(&ungrain_close)>;
using Frames = std::vector<std::string>;

inline Context open_context(const std::string& yaml, bool time_stages = false)
{
    const UngrainSettings settings{.struct_size = sizeof settings,
                                   .yaml = yaml.c_str(),
                                   .device = std::getenv("UNGRAIN_TEST_DEVICE"),
                                   .time_stages = time_stages};
    UngrainContext* context = nullptr;
    EXPECT_EQ(ungrain_open(&context, &settings), UNGRAIN_OK) << ungrain_error();
    return {context, ungrain_close};
}

/// Without padding.
inline UngrainFrame frame_in(std::string& bytes, Size size, PixelFormat format = PixelFormat::I420)
{
    return {.struct_size = sizeof(UngrainFrame),
            .planes = {{.data = bytes.data(), .size = bytes.size()}},
            .format = static_cast<int>(format),
            .width = size.width,
            .height = size.height};
}

/// Flat and noisy, so that the history shows in the output.
inline Frames noisy_frames(unsigned count, Size size, PixelFormat format = PixelFormat::I420)
{
    Frames frames;
    for (unsigned seed = 0; seed < count; ++seed) {
        std::string& bytes = frames.emplace_back(random_bytes(Layout::packed(format, size).bytes(), seed));
        for (char& byte : bytes)
            byte = static_cast<char>(100 + (byte & 15) + (byte >> 4 & 15));
    }
    return frames;
}

inline int send(const Context& context, std::string bytes, Size size, PixelFormat format = PixelFormat::I420)
{
    const UngrainFrame frame = frame_in(bytes, size, format);
    return ungrain_send(context.get(), &frame);
}

/// Appends all that are ready, in I420.
inline void receive_all(const Context& context, Size size, Frames& into)
{
    std::string bytes(Layout::packed(PixelFormat::I420, size).bytes(), 0);
    UngrainFrame frame = frame_in(bytes, size);
    int code = 0;
    while ((code = ungrain_receive(context.get(), &frame)) == UNGRAIN_OK)
        into.push_back(bytes);
    EXPECT_EQ(code, UNGRAIN_AGAIN) << ungrain_error();
}

inline Frames filter(const Context& context, const Frames& frames, Size size,
                     PixelFormat format = PixelFormat::I420)
{
    UngrainOutput output{sizeof output};
    EXPECT_EQ(ungrain_describe(context.get(), size.width, size.height, &output), UNGRAIN_OK);
    Frames result;
    for (const std::string& frame : frames) {
        EXPECT_EQ(send(context, frame, size, format), UNGRAIN_OK) << ungrain_error();
        receive_all(context, {output.width, output.height}, result);
    }
    EXPECT_EQ(ungrain_drain(context.get()), UNGRAIN_OK);
    receive_all(context, {output.width, output.height}, result);
    return result;
}

/// The same picture in another layout of its format, with `fill` in the padding.
inline std::string relaid(const std::string& bytes, const Layout& from, const Layout& to, char fill = 0)
{
    std::string result(to.bytes(), fill);
    for (int i = 0; i < from.plane_count(); ++i) {
        const Extent source = from.extent(i), target = to.extent(i);
        for (int row = 0; row < source.rows; ++row)
            result.replace(target.offset + row * target.stride, source.row_bytes, bytes,
                           source.offset + row * source.stride, source.row_bytes);
    }
    return result;
}

inline constexpr const char* kLateChain = "chain: [temporal: {delay: 1}]";

} // namespace ungrain::test
