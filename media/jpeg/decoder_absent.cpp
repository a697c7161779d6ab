#include "base/error.h"
#include "media/jpeg/decoder.h"

namespace ungrain {
namespace {

constexpr const char* kNoJpeg =
    "this ungrain was built without MJPEG; convert the clip with FFmpeg, or install "
    "libturbojpeg0-dev and build with -DUNGRAIN_MJPEG=ON";

} // namespace

std::optional<Size> JpegDecoder::claimed_size(std::string_view /*jpeg*/)
{
    throw Error(kNoJpeg);
}

// NOLINTBEGIN(readability-convert-member-functions-to-static): they are members in decoder.cpp
std::string JpegDecoder::decode(std::string_view /*jpeg*/)
{
    throw Error(kNoJpeg);
}

void JpegDecoder::copy_to(std::span<uint8_t> /*frame*/) const
{
    throw Error(kNoJpeg);
}
// NOLINTEND(readability-convert-member-functions-to-static)

} // namespace ungrain
