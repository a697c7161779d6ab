#include "media/clip/raw_check.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

#include <fmt/core.h>

#include "isp/pixel_format.h"

namespace ungrain {
namespace {

/// Bytes are compared by the sums of such runs, since noise would drown a dim picture.
constexpr size_t kRun = 8;

int difference(const uint8_t* here, const uint8_t* there, size_t count)
{
    int sum = 0;
    for (size_t i = 0; i + kRun <= count; i += kRun)
        sum += std::abs(std::accumulate(here + i, here + i + kRun, 0) -
                        std::accumulate(there + i, there + i + kRun, 0));
    return sum;
}

/// Whether bytes clearly match those `distance` further on better than those `rival` further on.
bool matches_better(const RawBytes& bytes, uint64_t distance, uint64_t rival)
{
    constexpr size_t kWindows = 64;
    constexpr size_t kWindowBytes = 1024;
    if (bytes.length <= std::max(distance, rival))
        return false;
    const uint64_t span = bytes.length - std::max(distance, rival);
    const size_t windows = span > kWindows * kWindowBytes ? kWindows : 1;
    std::vector<uint8_t> here(windows == 1 ? span : kWindowBytes);
    std::vector<uint8_t> there(here.size());
    const auto samples = static_cast<double>(windows * here.size());
    const auto difference_to = [&](uint64_t offset) {
        bytes.read(offset, there);
        return difference(here.data(), there.data(), here.size()) / samples;
    };
    double ours = 0;
    double theirs = 0;
    for (size_t i = 1; i <= windows; ++i) {
        // Even steps could hit the same row of every frame; those of the golden ratio cannot.
        const double place = std::fmod(0.6180339887 * static_cast<double>(i), 1);
        const auto offset = static_cast<uint64_t>(place * static_cast<double>(span - here.size()));
        bytes.read(offset, here);
        ours += difference_to(offset + distance);
        theirs += difference_to(offset + rival);
    }
    // The fewer the samples, the larger a lead can be by chance.
    return ours + 0.5 < theirs && ours < (0.85 - 6 / std::sqrt(samples / kRun)) * theirs;
}

/// Whether rows match at `stride` rather than at `assumed`, and not just because of what the picture shows.
bool is_true_stride(const RawBytes& bytes, size_t stride, size_t assumed)
{
    constexpr size_t kStep = 12; // Whole pixels in every format.
    const auto beats = [&](size_t one, size_t other) { return matches_better(bytes, one, other); };
    // Where each row is flat, any shorter distance wins. A true stride also beats those shorter still.
    if (!beats(stride, assumed) ||
        (stride < assumed && !beats(stride, stride - stride / (4 * kStep) * kStep)))
        return false;
    // A pattern may repeat every few rows, or within one. Its rows then match at the assumed stride too.
    const bool far =
        std::max(stride, assumed) - std::min(stride, assumed) >= std::max(assumed / 4, 4 * kStep);
    return !(far && assumed > kStep && beats(assumed, assumed - kStep) && beats(assumed, assumed + kStep));
}

/// `least`, and what hardware rounds it up to.
std::set<size_t> alignments(size_t least, int from, int to)
{
    std::set<size_t> values{least};
    for (int multiple = from; multiple <= to; multiple *= 2)
        values.insert(round_up(static_cast<int>(least), multiple));
    return values;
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

bool frames_end_at_seams(const RawBytes& bytes, const Layout& layout)
{
    constexpr uint64_t kMost = 8;
    const size_t stride = layout.luma_stride;
    const uint64_t room = bytes.length - std::min<uint64_t>(bytes.length, 2 * stride);
    const uint64_t ends = std::min(room / layout.bytes(), kMost);
    std::vector<uint8_t> rows(4 * stride);
    const auto step = [&](size_t row) {
        return difference(&rows[row * stride], &rows[(row + 1) * stride], stride);
    };
    for (uint64_t frame = 1; frame <= ends; ++frame) {
        bytes.read(frame * layout.bytes() - 2 * stride, rows);
        if (step(1) <= step(0) + step(2) + static_cast<int>(stride))
            return false;
    }
    return ends > 0;
}

std::string doubt_layout(const RawBytes& bytes, const Layout& assumed, const ClipOptions& options)
{
    constexpr size_t kLeastRows = 16; // With fewer, the borders of planes and frames outweigh the picture.
    const size_t height = assumed.size.height;
    const auto strides = alignments(Layout::packed(assumed.format, assumed.size).luma_stride, 4, 256);
    size_t seen = 0;
    for (const size_t stride : strides)
        if (height >= kLeastRows && is_true_stride(bytes, stride, assumed.luma_stride) &&
            (seen == 0 || matches_better(bytes, stride, seen)))
            seen = stride;
    if (seen == 0 && bytes.fits(assumed))
        return {};

    std::string cures;
    // A cut-off file may fit a layout by chance, so the picture's content must not contradict it.
    const auto offer = [&](const Layout& other, const std::string& cure) {
        const bool likely = bytes.fits(other) &&
                            (seen != 0 ? other.luma_stride == seen
                                       : !matches_better(bytes, assumed.luma_stride, other.luma_stride) &&
                                             !matches_better(bytes, assumed.bytes(), other.bytes()));
        if (likely)
            cures += (cures.empty() ? "" : ", or ") + cure;
        return likely;
    };
    for (const size_t stride : strides) {
        if (seen == 0 && (options.chroma_offset != 0 || (options.stride != 0 && options.stride != stride)))
            continue;
        const std::string flag = options.spell("stride", std::to_string(stride));
        for (const size_t rows : assumed.plane_count() > 1 ? alignments(height, 16, 64) : std::set{height}) {
            Layout layout = Layout::padded(assumed.format, assumed.size, stride, stride * rows);
            const std::string cure =
                rows == height
                    ? flag
                    : fmt::format("{}{} ({} rows)", stride == assumed.luma_stride ? "" : flag + " and ",
                                  options.spell("chroma_offset", std::to_string(stride * rows)), rows);
            if (!offer(layout, cure) && rows > height) {
                layout.chroma_rows = 0;
                offer(layout, cure);
            }
        }
    }
    for (const FormatInfo& info : pixel_formats())
        if (!options.format && info.format != assumed.format)
            offer(Layout::packed(info.format, assumed.size), options.spell("format", to_string(info.format)));

    if (seen == 0)
        return cures.empty() ? cures : "it would fit with " + cures;
    return fmt::format("its rows match their neighbours at a stride of {} bytes, not {}; give {}", seen,
                       assumed.luma_stride,
                       cures.empty() ? options.spell("stride", std::to_string(seen)) : cures);
}

} // namespace ungrain
