#include "media/clip/signs.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "isp/pixel_format.h"

namespace ungrain {

namespace {

constexpr size_t kWindows = 64;
constexpr size_t kWindowBytes = 1024;
/// Bytes are compared by the means of such runs, since noise would drown a dim picture.
constexpr size_t kRun = 8;

/// Where window `index` starts, from 0 to `last`. Even steps could hit the same row of every frame; those of
/// the golden ratio cannot.
uint64_t window_offset(size_t index, uint64_t last)
{
    const double place = std::fmod(0.6180339887 * static_cast<double>(index + 1), 1);
    return static_cast<uint64_t>(place * static_cast<double>(last));
}

int difference(const uint8_t* here, const uint8_t* there, size_t count)
{
    int sum = 0;
    for (size_t i = 0; i + kRun <= count; i += kRun)
        sum += std::abs(std::accumulate(here + i, here + i + kRun, 0) -
                        std::accumulate(there + i, there + i + kRun, 0));
    return sum;
}

} // namespace

RawBytes RawBytes::in_memory(Holds holds, std::span<const uint8_t> bytes)
{
    return {holds, bytes.size(), [bytes](uint64_t offset, std::span<uint8_t> to) {
                std::ranges::copy(bytes.subspan(offset, to.size()), to.begin());
            }};
}

bool RawBytes::fits(const Layout& layout) const
{
    if (holds == Holds::Frames)
        return length > 0 && length % layout.bytes() == 0;
    return holds == Holds::OneFrame && length == layout.bytes();
}

Contest compare_distances(const RawBytes& bytes, uint64_t first, uint64_t second)
{
    if (bytes.length <= std::max(first, second))
        return {};
    const uint64_t span = bytes.length - std::max(first, second);
    const size_t windows = span > kWindows * kWindowBytes ? kWindows : 1;
    std::vector<uint8_t> here(windows == 1 ? span : kWindowBytes);
    std::vector<uint8_t> there(here.size());
    const auto difference_to = [&](uint64_t offset) {
        bytes.read(offset, there);
        return difference(here.data(), there.data(), here.size());
    };
    const auto samples = static_cast<double>(windows * here.size());
    Contest contest{.margin = 0.85 - 6 / std::sqrt(samples / kRun)};
    for (size_t i = 0; i < windows; ++i) {
        const uint64_t offset = window_offset(i, span - here.size());
        bytes.read(offset, here);
        contest.first += difference_to(offset + first) / samples;
        contest.second += difference_to(offset + second) / samples;
    }
    return contest;
}

bool has_seam(const RawBytes& bytes, uint64_t offset, size_t stride)
{
    if (offset < 2 * stride || offset + 2 * stride > bytes.length)
        return false;
    std::vector<uint8_t> rows(4 * stride);
    bytes.read(offset - 2 * stride, rows);
    const auto step = [&](size_t row) {
        return difference(&rows[row * stride], &rows[(row + 1) * stride], stride);
    };
    return step(1) > step(0) + step(2) + static_cast<int>(stride);
}

bool frames_end_at_seams(const RawBytes& bytes, const Layout& layout)
{
    constexpr uint64_t kMost = 8;
    const uint64_t room = bytes.length - std::min<uint64_t>(bytes.length, 2 * layout.luma_stride);
    const uint64_t ends = std::min(room / layout.bytes(), kMost);
    for (uint64_t frame = 1; frame <= ends; ++frame)
        if (!has_seam(bytes, frame * layout.bytes(), layout.luma_stride))
            return false;
    return ends > 0;
}

std::string deep_format(const RawBytes& bytes, PixelFormat assumed, bool long_rows)
{
    const FormatInfo& info = info_of(assumed);
    // Where luma is interleaved with chroma, odd and even bytes differ anyway.
    if (info.components[0].step != 1 || bytes.length < kWindowBytes)
        return {};
    constexpr size_t kSamples = kWindows * kWindowBytes / 2;
    constexpr unsigned kSpare = 0x3f; // P010 leaves the lowest six bits empty.
    unsigned bits = 0;
    bool twins = true; // FFmpeg makes P010 of eight bits by repeating each byte.
    size_t large_low_bytes = 0;
    size_t busy_high_bytes = 0;
    std::vector<uint8_t> window(kWindowBytes);
    for (size_t i = 0; i < kWindows; ++i) {
        bytes.read(window_offset(i, bytes.length - window.size()) / 2 * 2, window);
        for (size_t at = 0; at < window.size(); at += 2) {
            bits |= window[at] | window[at + 1] << 8;
            twins = twins && window[at] == window[at + 1];
            large_low_bytes += window[at] >= 64 ? 1 : 0;
            busy_high_bytes += (window[at + 1] & kSpare) != 0 ? 1 : 0;
        }
    }
    const bool halved = info.sampling == Sampling::Yuv422;
    if (bits < 1U << 12 && large_low_bytes > kSamples / 4) {
        const std::string depth = bits < 1U << 10 ? "10le" : "12le";
        return info.planes == 1 ? "gray" + depth : (halved ? "yuv422p" : "yuv420p") + depth;
    }
    if (((bits & kSpare) == 0 && busy_high_bytes > kSamples / 2) || (twins && long_rows))
        return halved ? "p210le" : "p010le";
    return {};
}

} // namespace ungrain
