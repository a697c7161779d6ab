#include "daemon/sources/v4l2/format.h"

#include <algorithm>
#include <cerrno>
#include <cmath>

#include <fmt/core.h>
#include <linux/videodev2.h>

#include "base/error.h"
#include "settings/config.h"

namespace ungrain::v4l2 {
namespace {

/// What the single- and the multi-planar format have in common.
struct Fields {
    uint32_t fourcc;
    Size size;
    uint32_t field;
    ColorSpace color;
    std::vector<size_t> strides;
};

template <class Pix>
Fields common_fields(const Pix& pix)
{
    uint32_t encoding = pix.ycbcr_enc;
    if (encoding == V4L2_YCBCR_ENC_DEFAULT)
        encoding = V4L2_MAP_YCBCR_ENC_DEFAULT(pix.colorspace);
    uint32_t quantization = pix.quantization;
    if (quantization == V4L2_QUANTIZATION_DEFAULT)
        quantization = V4L2_MAP_QUANTIZATION_DEFAULT(false, pix.colorspace, encoding);
    // The encodings that we lack are all nearer to BT.709.
    const bool bt601 =
        encoding == V4L2_YCBCR_ENC_601 || encoding == V4L2_YCBCR_ENC_XV601 || encoding == V4L2_YCBCR_ENC_SYCC;
    return {pix.pixelformat,
            {static_cast<int>(pix.width), static_cast<int>(pix.height)},
            pix.field,
            {bt601 ? Matrix::Bt601 : Matrix::Bt709,
             quantization == V4L2_QUANTIZATION_FULL_RANGE ? Range::Full : Range::Limited}};
}

Fields fields_of(const v4l2_format& format)
{
    if (format.type == V4L2_BUF_TYPE_VIDEO_CAPTURE) {
        Fields fields = common_fields(format.fmt.pix);
        fields.strides.push_back(format.fmt.pix.bytesperline);
        return fields;
    }
    Fields fields = common_fields(format.fmt.pix_mp);
    for (int i = 0; i < std::min<int>(format.fmt.pix_mp.num_planes, VIDEO_MAX_PLANES); ++i)
        fields.strides.push_back(format.fmt.pix_mp.plane_fmt[i].bytesperline);
    return fields;
}

/// A node that has this format and size already keeps the rest too, such as a stride that its user has set.
v4l2_format make_request(const v4l2_format& current, uint32_t fourcc, const std::optional<Size>& wanted)
{
    const Fields now = fields_of(current);
    const Size size = wanted.value_or(now.size);
    v4l2_format request = now.fourcc == fourcc && now.size == size ? current : v4l2_format{current.type};
    const auto fill = [&](auto& pix) {
        pix.width = size.width;
        pix.height = size.height;
        pix.pixelformat = fourcc;
        pix.field = V4L2_FIELD_NONE;
    };
    if (request.type == V4L2_BUF_TYPE_VIDEO_CAPTURE) {
        fill(request.fmt.pix);
        request.fmt.pix.priv = V4L2_PIX_FMT_PRIV_MAGIC; // Asks for the encoding and the quantization.
    } else {
        fill(request.fmt.pix_mp);
    }
    return request;
}

/// Not TRY_FMT, which drivers may lack.
std::optional<Fields> set_format(Node& node, v4l2_format request)
{
    const uint32_t fourcc = fields_of(request).fourcc;
    const int code = node.call(VIDIOC_S_FMT, &request);
    if (code != 0 && code != EINVAL)
        node.fail(code, "set its format");
    if (code != 0 || fields_of(request).fourcc != fourcc)
        return std::nullopt;
    return fields_of(request);
}

std::optional<Fields> get_format(Node& node)
{
    v4l2_format format{node.buffer_type()};
    return node.call(VIDIOC_G_FMT, &format) == 0 ? std::optional(fields_of(format)) : std::nullopt;
}

/// Zero if the interval is not known.
double rate_of(const v4l2_fract& interval)
{
    if (interval.numerator == 0 || interval.denominator == 0)
        return 0;
    return std::clamp(1.0 * interval.denominator / interval.numerator, kMinFps, kMaxFps);
}

/// All zeros if the driver has none.
v4l2_streamparm get_parameters(Node& node)
{
    v4l2_streamparm parameters{node.buffer_type()};
    return node.call(VIDIOC_G_PARM, &parameters) == 0 ? parameters : v4l2_streamparm{node.buffer_type()};
}

void set_rate(Node& node, uint32_t fourcc, const std::optional<double>& fps, Stream& stream)
{
    v4l2_streamparm parameters = get_parameters(node);
    v4l2_fract& interval = parameters.parm.capture.timeperframe;
    double actual = rate_of(interval);
    if (parameters.parm.capture.capability & V4L2_CAP_TIMEPERFRAME) {
        const Ratio rate = frame_rate(fps.value_or(kDefaultFps));
        interval = {static_cast<uint32_t>(rate.denominator), static_cast<uint32_t>(rate.numerator)};
        stream.sets_rate = node.call(VIDIOC_S_PARM, &parameters) == 0;
        if (stream.sets_rate)
            actual = rate_of(interval);
    }
    // Rockchip's own ISP driver tells its sensor's rate only in the list of intervals.
    if (actual == 0)
        actual = fps ? *fps : fastest_rate(node, fourcc, stream.format.size);
    if (actual != 0) {
        stream.frame_seconds = 1 / actual;
        stream.format.rate = frame_rate(actual);
    }
}

// Selections take this type on multi-planar nodes too.
constexpr uint32_t kSelectionType = V4L2_BUF_TYPE_VIDEO_CAPTURE;

std::optional<Rect> selection(Node& node, uint32_t target)
{
    v4l2_selection query{.type = kSelectionType, .target = target};
    if (node.call(VIDIOC_G_SELECTION, &query) != 0 || query.r.width == 0 || query.r.height == 0)
        return std::nullopt;
    return Rect{
        query.r.left, query.r.top, {static_cast<int>(query.r.width), static_cast<int>(query.r.height)}};
}

/// The bounds may include a margin that shows no picture, but some drivers tell nothing else.
std::optional<Rect> whole_view(Node& node)
{
    const std::optional<Rect> usual = selection(node, V4L2_SEL_TGT_CROP_DEFAULT);
    return usual ? usual : selection(node, V4L2_SEL_TGT_CROP_BOUNDS);
}

/// Analogue video has non-square pixels, so it is meant to be scaled to another aspect ratio.
bool has_square_pixels(Node& node)
{
    v4l2_cropcap query{.type = kSelectionType};
    return node.call(VIDIOC_CROPCAP, &query) != 0 ||
           query.pixelaspect.numerator == query.pixelaspect.denominator;
}

/// To within what a driver's alignment changes.
bool same_shape(Size a, Size b)
{
    return std::abs(1.0 * a.width * b.height / a.height / b.width - 1) < 0.01;
}

std::optional<SensorCrop> read_crop(Node& node)
{
    const std::optional<Rect> crop = selection(node, V4L2_SEL_TGT_CROP);
    const std::optional<Rect> whole = whole_view(node);
    if (!crop || !whole)
        return std::nullopt;
    return SensorCrop{{crop->x - whole->x, crop->y - whole->y, crop->size}, whole->size};
}

/// An ISP scales its crop to the picture's size, whatever their shapes. Unless the two agree, this crops to
/// the largest centred area of the picture's shape. Returns whether it changed the node.
bool crop_to_shape(Node& node, Size picture)
{
    const std::optional<Rect> crop = selection(node, V4L2_SEL_TGT_CROP);
    const std::optional<Rect> whole = whole_view(node);
    if (!crop || !whole || same_shape(crop->size, picture) || !has_square_pixels(node))
        return false;
    const Rect area = fit(picture, whole->size);
    const auto even = [](int value) { return value & ~1; }; // Keeps Bayer cells and chroma samples whole.
    v4l2_selection request{.type = kSelectionType,
                           .target = V4L2_SEL_TGT_CROP,
                           .r = {whole->x + even(area.x), whole->y + even(area.y),
                                 static_cast<uint32_t>(even(area.size.width)),
                                 static_cast<uint32_t>(even(area.size.height))}};
    // A driver that refuses still delivers frames, and the log shows its crop.
    return node.call(VIDIOC_S_SELECTION, &request) == 0;
}

std::optional<PixelFormat> pixel_format_of(uint32_t fourcc)
{
    using enum PixelFormat;
    switch (fourcc) {
    case V4L2_PIX_FMT_NV12:
    case V4L2_PIX_FMT_NV12M: return Nv12;
    case V4L2_PIX_FMT_NV21:
    case V4L2_PIX_FMT_NV21M: return Nv21;
    case V4L2_PIX_FMT_YUV420:
    case V4L2_PIX_FMT_YUV420M: return I420;
    case V4L2_PIX_FMT_YVU420:
    case V4L2_PIX_FMT_YVU420M: return Yv12;
    case V4L2_PIX_FMT_NV16:
    case V4L2_PIX_FMT_NV16M: return Nv16;
    case V4L2_PIX_FMT_YUV422P:
    case V4L2_PIX_FMT_YUV422M: return I422;
    case V4L2_PIX_FMT_YUYV: return Yuyv;
    case V4L2_PIX_FMT_YVYU: return Yvyu;
    case V4L2_PIX_FMT_UYVY: return Uyvy;
    case V4L2_PIX_FMT_GREY: return Grey;
    case V4L2_PIX_FMT_RGB24: return Rgb24;
    case V4L2_PIX_FMT_BGR24: return Bgr24;
    case V4L2_PIX_FMT_RGBX32:
    case V4L2_PIX_FMT_RGBA32: return Rgbx;
    // Despite their names, these three lie in memory as B, G, R and a fourth byte.
    case V4L2_PIX_FMT_XBGR32:
    case V4L2_PIX_FMT_ABGR32:
    case V4L2_PIX_FMT_BGR32: return Bgrx;
    default: return std::nullopt;
    }
}

} // namespace

Stream configure(Node& node, const CameraConfig& config)
{
    const std::string& name = node.identity().name;
    v4l2_format current{node.buffer_type()};
    node.require(VIDIOC_G_FMT, &current, "tell its format");

    // Of two that are the same to us, such as NV12 and NV12M, the one that is set comes first.
    std::vector<uint32_t> fourccs = list_fourccs(node);
    std::stable_partition(fourccs.begin(), fourccs.end(),
                          [now = fields_of(current).fourcc](uint32_t f) { return f == now; });
    std::vector<FormatOffer> offers;
    for (const uint32_t fourcc : fourccs)
        offers.push_back(offer_of(fourcc));

    const auto set = [&](size_t i) {
        return set_format(node, make_request(current, fourccs[i], config.size));
    };
    const auto try_offer = [&](size_t i) {
        const auto fields = set(i);
        return fields ? std::optional(fields->size) : std::nullopt;
    };
    const size_t chosen = choose_format(name, offers, config, try_offer, [&](size_t i, Size size) {
        return fastest_rate(node, fourccs[i], size);
    });
    std::optional<Fields> fields = set(chosen);
    if (const Size size = fields ? fields->size : Size{}; fields && crop_to_shape(node, size)) {
        // Some drivers reset the format's size to that of a new crop.
        fields = get_format(node);
        if (!fields || fields->size != size)
            fields = set(chosen);
    }
    if (!fields)
        throw Error(fmt::format("{} refuses {}, which it took before; see whether another program changes it",
                                name, offers[chosen].name));
    if (V4L2_FIELD_IS_SEQUENTIAL(fields->field) || fields->field == V4L2_FIELD_ALTERNATE)
        throw ConfigError(name + " delivers separate fields; set its input to a progressive mode");

    Stream stream{delivered_format(offers[chosen], fields->size, fields->color, config), fields->strides};
    set_rate(node, fields->fourcc, config.fps, stream);
    stream.crop = read_crop(node);
    return stream;
}

FormatOffer offer_of(uint32_t fourcc)
{
    return {fourcc_name(fourcc), pixel_format_of(fourcc),
            fourcc == V4L2_PIX_FMT_MJPEG || fourcc == V4L2_PIX_FMT_JPEG};
}

std::vector<uint32_t> list_fourccs(Node& node)
{
    std::vector<uint32_t> fourccs;
    for (uint32_t i = 0;; ++i) {
        v4l2_fmtdesc description{.index = i, .type = node.buffer_type()};
        const int code = node.call(VIDIOC_ENUM_FMT, &description);
        if (code == EINVAL)
            return fourccs;
        if (code != 0)
            node.fail(code, "list its formats");
        fourccs.push_back(description.pixelformat);
    }
}

std::string fourcc_name(uint32_t fourcc)
{
    std::string name;
    for (int shift = 0; shift < 32; shift += 8)
        if (const auto letter = static_cast<char>(fourcc >> shift & 0x7F); letter > ' ')
            name += letter;
    return fourcc >> 31 ? name + "-BE" : name;
}

double fastest_rate(Node& node, uint32_t fourcc, Size size)
{
    double fps = 0;
    for (v4l2_frmivalenum entry{.pixel_format = fourcc,
                          .width = static_cast<uint32_t>(size.width),
                          .height = static_cast<uint32_t>(size.height)};
         node.call(VIDIOC_ENUM_FRAMEINTERVALS, &entry) == 0; ++entry.index) {
        if (entry.type != V4L2_FRMIVAL_TYPE_DISCRETE)
            return rate_of(entry.stepwise.min);
        fps = std::max(fps, rate_of(entry.discrete));
    }
    return fps;
}

std::optional<Ratio> rate_at(Node& node, const FormatOffer& offer, Size size)
{
    const std::optional<Fields> now = get_format(node);
    if (!now || now->size != size || !offer_of(now->fourcc).is_like(offer))
        return std::nullopt;
    const double fps = rate_of(get_parameters(node).parm.capture.timeperframe);
    return fps != 0 ? std::optional(frame_rate(fps)) : std::nullopt;
}

std::vector<std::string> list_sizes(Node& node, uint32_t fourcc)
{
    std::vector<std::string> sizes;
    for (v4l2_frmsizeenum size{.pixel_format = fourcc}; node.call(VIDIOC_ENUM_FRAMESIZES, &size) == 0;
         ++size.index) {
        if (size.type != V4L2_FRMSIZE_TYPE_DISCRETE) {
            const v4l2_frmsize_stepwise& range = size.stepwise;
            return {fmt::format("{}x{}-{}x{}", range.min_width, range.min_height, range.max_width,
                                range.max_height)};
        }
        sizes.push_back(fmt::format("{}x{}", size.discrete.width, size.discrete.height));
    }
    return sizes;
}

} // namespace ungrain::v4l2
