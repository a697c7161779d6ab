#include "media/clip/diagnosis.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <fmt/core.h>

#include "isp/pixel_format.h"

namespace ungrain {

namespace {

/// With fewer, the borders of planes and frames outweigh the picture.
constexpr int kLeastRows = 16;
/// Whole pixels in every format.
constexpr size_t kStep = 12;

/// `least`, and what hardware rounds it up to.
std::set<size_t> alignments(size_t least, int from, int to)
{
    std::set<size_t> values{least};
    for (int multiple = from; multiple <= to; multiple *= 2)
        values.insert(round_up(static_cast<int>(least), multiple));
    return values;
}

/// Planar 4:4:4 is not read, and has no PixelFormat. This stands in for it.
Layout planar_444(Size size)
{
    Layout layout = Layout::packed(PixelFormat::I422, size);
    layout.chroma_stride = layout.luma_stride;
    return layout;
}

std::string conversion(std::string_view ffmpeg_format, Size size)
{
    return fmt::format("\n  ffmpeg -f rawvideo -pixel_format {} -video_size {}x{} -i INPUT -pix_fmt yuv420p "
                       "converted.y4m",
                       ffmpeg_format, size.width, size.height);
}

bool are_alike(const Layout& one, const Layout& other)
{
    return one.luma_stride == other.luma_stride && one.bytes() == other.bytes();
}

class Diagnosis {
public:
    Diagnosis(const RawBytes& bytes, const Layout& assumed, const ClipOptions& options)
        : bytes_(bytes), assumed_(assumed), options_(options),
          row_(Layout::packed(assumed.format, assumed.size).luma_stride),
          usual_strides_(alignments(row_, 4, 256)), seams_agree_(shows_seams(assumed))
    {
        gather_paddings();
        gather_formats();
        gather_sizes();
    }

    std::string verdict() const
    {
        const bool long_rows = compare_distances(bytes_, 2 * row_, row_).first_wins();
        if (const std::string deep = deep_format(bytes_, assumed_.format, long_rows); !deep.empty())
            return fmt::format("its samples have two bytes each, as in {}; convert it:{}", deep,
                               conversion(deep, assumed_.size));
        if (const size_t stride = stride_by_picture(); stride != 0) {
            if (const size_t row = narrower_row(stride); row != 0)
                return fmt::format("its rows match their neighbours at a stride of {} bytes, too few for a "
                                   "width of {}; correct {}",
                                   row, assumed_.size.width, options_.spell("size"));
            const std::string cure = spell([&](const Layout& other) { return other.luma_stride == stride; });
            return fmt::format("its rows match their neighbours at a stride of {} bytes, not {}; give {}",
                               stride, assumed_.luma_stride,
                               cure.empty() ? options_.spell("stride", std::to_string(stride)) : cure);
        }
        if (const std::string cure = spell([&](const Layout& other) { return frames_match_better(other); });
            !cure.empty())
            return "its frames match their neighbours only with " + cure;
        if (bytes_.fits(assumed_))
            return {};
        const std::string cure = spell([&](const Layout& other) { return is_likely(other); });
        return cure.empty() ? cure : "it would fit with " + cure;
    }

private:
    void consider(const Layout& layout)
    {
        if (bytes_.fits(layout) && !are_alike(layout, assumed_))
            fitting_.push_back(layout);
    }

    void gather_paddings()
    {
        const size_t height = assumed_.size.height;
        const auto heights = assumed_.plane_count() > 1 ? alignments(height, 16, 64) : std::set{height};
        for (const size_t rows : heights) {
            for (size_t stride = row_; stride <= std::min(2 * row_ + 1024, kMaxStride); ++stride) {
                Layout layout = Layout::padded(assumed_.format, assumed_.size, stride, stride * rows);
                consider(layout);
                layout.chroma_rows = 0;
                if (rows > height)
                    consider(layout);
            }
        }
    }

    void gather_formats()
    {
        for (const FormatInfo& info : pixel_formats())
            consider(Layout::packed(info.format, assumed_.size));
        consider(planar_444(assumed_.size));
    }

    void gather_sizes()
    {
        if (options_.chroma_offset != 0)
            return;
        const auto [width, height] = assumed_.size;
        if (options_.stride == 0 && width >= kLeastRows)
            consider(Layout::packed(assumed_.format, {height, width}));
        for (int rows = std::max(height / 4, kLeastRows); rows <= std::min(height * 4, kMaxSide); ++rows)
            consider(Layout::padded(assumed_.format, {width, rows}, assumed_.luma_stride));
    }

    /// Whether the picture breaks off where that layout has its luma and its frames end.
    bool shows_seams(const Layout& layout) const
    {
        const bool planar = layout.plane_count() > 1;
        if (planar && !has_seam(bytes_, layout.chroma_offset, layout.luma_stride))
            return false;
        return bytes_.length > layout.bytes() ? frames_end_at_seams(bytes_, layout) : planar;
    }

    bool beats(size_t distance, size_t other) const
    {
        return compare_distances(bytes_, distance, other).first_wins();
    }

    /// Whether `stride` beats the assumed one for a reason that lies in the picture, not in the layout.
    bool is_illusion(size_t stride) const
    {
        const size_t assumed = assumed_.luma_stride;
        // Where each row is flat, any shorter distance wins. A stride also beats those shorter still.
        if (stride < assumed && !beats(stride, stride - stride / (4 * kStep) * kStep))
            return true;
        // A pattern may repeat every few rows, or within one. Its rows then match at the assumed stride too.
        const bool far =
            std::max(stride, assumed) - std::min(stride, assumed) >= std::max(assumed / 4, 4 * kStep);
        return far && assumed > kStep && beats(assumed, assumed - kStep) && beats(assumed, assumed + kStep);
    }

    /// The stride at which rows clearly match better than at the assumed one, or 0.
    size_t stride_by_picture() const
    {
        if (assumed_.size.height < kLeastRows)
            return 0;
        std::set<size_t> strides = usual_strides_;
        for (const Layout& layout : fitting_)
            strides.insert(layout.luma_stride);
        strides.erase(assumed_.luma_stride);

        std::map<double, size_t> winners;
        for (const size_t stride : strides) {
            const Contest contest = compare_distances(bytes_, stride, assumed_.luma_stride);
            if (contest.first_wins() && !is_illusion(stride))
                winners.try_emplace(contest.first / contest.second, stride);
        }
        return winners.empty() ? 0 : winners.begin()->second;
    }

    /// Rows also match some rows further down. This is the true distance if the width is too great, or 0.
    size_t narrower_row(size_t stride) const
    {
        constexpr size_t kMostRows = 16;
        size_t best = stride;
        for (size_t rows = 2; rows <= kMostRows; ++rows) {
            const size_t row = stride / rows;
            if (stride % rows == 0 && row < row_ && row > 4 * kStep && beats(row, best) &&
                beats(row, row - kStep) && beats(row, row + kStep))
                best = row;
        }
        return best == stride ? 0 : best;
    }

    bool frames_match_better(const Layout& other) const
    {
        if (other.luma_stride != assumed_.luma_stride || assumed_.size.height < kLeastRows)
            return false;
        const size_t frame = other.bytes();
        if (assumed_.bytes() % frame != 0) {
            // Flicker, or a camera that tilts, also makes another distance match better. It moves no seam.
            return !seams_agree_ && !frames_end_at_seams(bytes_, assumed_) &&
                   compare_distances(bytes_, frame, assumed_.bytes()).first_wins_by_far();
        }
        // Several frames taken as one match the next such heap well, so it is no use as the rival.
        if (!shows_seams(other))
            return false;
        const size_t nearby = frame - other.size.height / 4 * other.luma_stride;
        const Contest contest = compare_distances(bytes_, frame, nearby);
        // In a single plane, an exact repeat may as well be a drawn pattern.
        return contest.first_wins_by_far() && (other.plane_count() > 1 || contest.first > 0) &&
               !compare_distances(bytes_, frame, assumed_.bytes()).second_wins();
    }

    /// Many a layout fits a cut-off file by chance. This asks for a usual one, which neither the user nor
    /// the picture speaks against.
    bool is_likely(const Layout& other) const
    {
        if (bytes_.holds == RawBytes::Holds::OneFrame)
            return true;
        if (other.size != assumed_.size || other == planar_444(other.size) ||
            (other.format != assumed_.format && options_.format)) {
            // Only the picture may speak against the user.
            if (seams_agree_ || !frames_end_at_seams(bytes_, other) || !shows_seams(other))
                return false;
        } else if (other.format == assumed_.format &&
                   (options_.chroma_offset != 0 ||
                    (other.luma_stride != assumed_.luma_stride &&
                     (options_.stride != 0 || !usual_strides_.contains(other.luma_stride))))) {
            return false;
        }
        return !compare_distances(bytes_, other.luma_stride, assumed_.luma_stride).second_wins() &&
               !compare_distances(bytes_, other.bytes(), assumed_.bytes()).second_wins();
    }

    std::string spell_one(const Layout& layout) const
    {
        if (layout.size != assumed_.size)
            return options_.spell("size", fmt::format("{}x{}", layout.size.width, layout.size.height));
        if (layout == planar_444(layout.size))
            return "4:4:4 chroma, which has to be converted:" + conversion("yuv444p", layout.size);
        if (layout.format != assumed_.format) {
            std::string names;
            for (const FormatInfo& info : pixel_formats())
                if (are_alike(layout, Layout::packed(info.format, layout.size)))
                    names.append(names.empty() ? "" : " or ").append(to_string(info.format));
            return options_.spell("format", names);
        }
        const size_t rows = layout.chroma_offset / layout.luma_stride;
        std::string stride = options_.spell("stride", std::to_string(layout.luma_stride));
        if (rows == static_cast<size_t>(layout.size.height))
            return stride;
        return fmt::format("{}{} ({} rows)",
                           layout.luma_stride == assumed_.luma_stride ? "" : stride + " and ",
                           options_.spell("chroma_offset", std::to_string(layout.chroma_offset)), rows);
    }

    /// Drops the layouts that the picture speaks against, and those that add nothing to another.
    void sift(std::vector<Layout>& layouts) const
    {
        const auto lacks_seams = [&](const Layout& layout) { return !shows_seams(layout); };
        if (!std::ranges::all_of(layouts, lacks_seams))
            std::erase_if(layouts, lacks_seams);
        const auto is_better = [&](const Layout& one, const Layout& other) {
            if (are_alike(one, other))
                return false;
            const Contest contest = compare_distances(bytes_, one.bytes(), other.bytes());
            // Two frames end at a seam as well as one does.
            return contest.first_wins() ||
                   (one.luma_stride == other.luma_stride && other.bytes() % one.bytes() == 0 &&
                    shows_seams(one) && !contest.second_wins());
        };
        std::vector<Layout> kept;
        for (const Layout& layout : layouts) {
            if (std::ranges::any_of(kept, [&](const Layout& earlier) {
                    return are_alike(earlier, layout) || is_better(earlier, layout);
                }))
                continue;
            std::erase_if(kept, [&](const Layout& earlier) { return is_better(layout, earlier); });
            kept.push_back(layout);
        }
        layouts = std::move(kept);
    }

    /// The options for the best few fitting layouts that are `wanted`.
    std::string spell(const std::function<bool(const Layout&)>& wanted) const
    {
        constexpr size_t kMost = 4;
        std::vector<Layout> layouts = fitting_;
        std::erase_if(layouts, std::not_fn(wanted));
        sift(layouts);
        // Nothing may follow a command.
        std::stable_partition(layouts.begin(), layouts.end(),
                              [](const Layout& one) { return one != planar_444(one.size); });
        std::string text;
        for (size_t i = 0; i < std::min(layouts.size(), kMost); ++i)
            text.append(i == 0 ? "" : ", or ").append(spell_one(layouts[i]));
        return text;
    }

    const RawBytes& bytes_;
    const Layout& assumed_;
    const ClipOptions& options_;
    const size_t row_; ///< Its bytes without padding.
    const std::set<size_t> usual_strides_;
    const bool seams_agree_;      ///< With the assumed layout.
    std::vector<Layout> fitting_; ///< Other layouts that the length suits.
};

} // namespace

std::string diagnose_layout(const RawBytes& bytes, const Layout& assumed, const ClipOptions& options)
{
    return Diagnosis(bytes, assumed, options).verdict();
}

} // namespace ungrain
