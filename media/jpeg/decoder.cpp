#include "media/jpeg/decoder.h"

#include <algorithm>
#include <charconv>
#include <new>

#include <fmt/core.h>
#include <turbojpeg.h>

#include "media/jpeg/splitter.h"

namespace ungrain {
namespace {

/// Serves one picture. A handle keeps the tables of earlier pictures, which would replace the standard
/// Huffman tables that a webcam's frame relies on, and after an error it keeps its place in the broken
/// header.
class JpegPicture {
public:
    explicit JpegPicture(std::string_view jpeg)
        : bytes_(reinterpret_cast<const uint8_t*>(jpeg.data()), jpeg.size()),
          handle_(tjInitDecompress(), tjDestroy)
    {
        if (!handle_)
            throw std::bad_alloc();
        // A mere warning fills these in too, and decoding repeats it.
        tjDecompressHeader3(handle_.get(), bytes_.data(), bytes_.size(), &size.width, &size.height, &sampling,
                            &color_space_);
    }

    bool is_readable() const
    {
        return sampling >= 0 && sampling < TJ_NUMSAMP &&
               (color_space_ == TJCS_YCbCr || color_space_ == TJCS_GRAY);
    }

    /// Returns the library's error, or else its first warning, or nothing.
    std::string_view decode(std::array<uint8_t*, 3> planes, int stride)
    {
        int strides[] = {stride, stride, stride};
        const int status = tjDecompressToYUVPlanes(handle_.get(), bytes_.data(), bytes_.size(), planes.data(),
                                                   size.width, strides, size.height, TJFLAG_LIMITSCANS);
        return status == 0 ? "" : tjGetErrorStr2(handle_.get());
    }

    Size size;
    int sampling = -1;

private:
    std::span<const uint8_t> bytes_;
    std::unique_ptr<void, int (*)(tjhandle)> handle_;
    int color_space_ = -1;
};

/// Whether a warning is one that webcams trigger even with good frames. libturbojpeg has no codes for them.
bool is_harmless(std::string_view warning, std::string_view before_end_marker)
{
    if (warning.starts_with("Invalid SOS parameters") || warning.starts_with("Warning: unknown JFIF"))
        return true;
    constexpr std::string_view kCorrupt = "Corrupt JPEG data: ";
    if (!warning.starts_with(kCorrupt) || warning.find("extraneous bytes") == std::string_view::npos)
        return false;
    // Encoders pad to a word, or with zeros. More than that is left over because the decoder lost its place.
    constexpr size_t kLongestWord = 8;
    size_t extra = 0;
    std::from_chars(warning.data() + kCorrupt.size(), warning.data() + warning.size(), extra);
    const size_t zeros = before_end_marker.size() - 1 - before_end_marker.find_last_not_of('\0');
    return extra <= kLongestWord + (warning.ends_with("0xd9") ? zeros : 0);
}

/// Makes a row of 4:2:0 chroma from two rows, which may be the same, whose samples are `step` pixels wide.
void average_chroma(const uint8_t* upper, const uint8_t* lower, int step, int pixels, uint8_t* to)
{
    const int width = divide_up(pixels, 2);
    if (step == 2) { // Nearly every camera's case, in a loop that compilers vectorise.
        for (int x = 0; x < width; ++x)
            to[x] = (upper[x] + lower[x] + 1) / 2;
        return;
    }
    for (int x = 0; x < width; ++x) {
        const int left = 2 * x / step;
        const int right = std::min(2 * x + 1, pixels - 1) / step;
        to[x] = (upper[left] + upper[right] + lower[left] + lower[right] + 2) / 4;
    }
}

} // namespace

std::optional<Size> JpegDecoder::claimed_size(std::string_view jpeg)
{
    constexpr size_t kMostPixelsInByte = 512; // A block of 8x8 takes at least a bit.
    const JpegPicture picture(jpeg);
    const auto [width, height] = picture.size;
    if (!picture.is_readable() || std::min(width, height) < kMinSide || std::max(width, height) > kMaxSide ||
        picture.size.area() / kMostPixelsInByte > jpeg.size())
        return std::nullopt;
    return picture.size;
}

std::string JpegDecoder::decode(std::string_view jpeg)
{
    const size_t end_marker = jpeg.rfind(kJpegEnd);
    if (end_marker == std::string_view::npos)
        return "it is cut off";
    JpegPicture picture(jpeg);
    if (!picture.is_readable())
        return "its header is damaged, or not that of an 8-bit YUV or grey JPEG";
    if (picture.size != size_)
        return fmt::format("it claims to be {}x{} and not {}x{}", picture.size.width, picture.size.height,
                           size_.width, size_.height);

    const std::string_view complaint = picture.decode({plane(0), plane(1), plane(2)}, padded_size().width);
    if (!complaint.empty() && !is_harmless(complaint, jpeg.substr(0, end_marker)))
        return std::string(complaint);
    chroma_step_.reset();
    if (picture.sampling != TJSAMP_GRAY)
        chroma_step_ = Size{tjMCUWidth[picture.sampling] / 8, tjMCUHeight[picture.sampling] / 8};
    return {};
}

void JpegDecoder::copy_to(std::span<uint8_t> frame) const
{
    constexpr uint8_t kNeutral = 128;
    const size_t stride = padded_size().width;
    for (int index = 0; index < 3; ++index) {
        const Extent extent = layout().extent(index);
        const uint8_t* from = plane(index);
        for (int y = 0; y < extent.rows; ++y) {
            uint8_t* to = &frame[extent.offset + y * extent.stride];
            if (index == 0) {
                std::copy_n(from + y * stride, extent.row_bytes, to);
            } else if (chroma_step_) {
                const int upper = 2 * y / chroma_step_->height;
                const int lower = std::min(2 * y + 1, size_.height - 1) / chroma_step_->height;
                average_chroma(from + upper * stride, from + lower * stride, chroma_step_->width, size_.width,
                               to);
            } else {
                std::fill_n(to, extent.row_bytes, kNeutral);
            }
        }
    }
}

} // namespace ungrain
