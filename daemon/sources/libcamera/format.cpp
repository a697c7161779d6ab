#include "daemon/sources/libcamera/format.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>
#include <libcamera/control_ids.h>
#include <libcamera/formats.h>
#include <libcamera/property_ids.h>

#include "base/error.h"
#include "daemon/sources/camera/buffers.h"
#include "daemon/sources/camera/failures.h"
#include "daemon/sources/libcamera/library.h"
#include "daemon/sources/v4l2/webcam.h"
#include "isp/pixel_format.h"

namespace ungrain {
namespace {

using Configuration = std::unique_ptr<lc::CameraConfiguration>;

ColorSpace color_of(const std::optional<lc::ColorSpace>& space)
{
    if (!space)
        return {};
    // BT.2020 is nearer to BT.709.
    using Encoding = lc::ColorSpace::YcbcrEncoding;
    const bool bt709 = space->ycbcrEncoding == Encoding::Rec709 || space->ycbcrEncoding == Encoding::Rec2020;
    return {bt709 ? Matrix::Bt709 : Matrix::Bt601,
            space->range == lc::ColorSpace::Range::Full ? Range::Full : Range::Limited};
}

Size size_of(const lc::Size& size)
{
    return {static_cast<int>(size.width), static_cast<int>(size.height)};
}

/// Null if the camera offers no video.
Configuration default_configuration(lc::Camera& camera)
{
    Configuration configuration = camera.generateConfiguration({lc::StreamRole::VideoRecording});
    return configuration && !configuration->empty() ? std::move(configuration) : nullptr;
}

void request_sensor_mode([[maybe_unused]] lc::CameraConfiguration& configuration,
                         [[maybe_unused]] const SensorMode& mode)
{
#if LIBCAMERA_AT_LEAST(0, 2)
    lc::SensorConfiguration sensor;
    sensor.outputSize = lc::Size(mode.size.width, mode.size.height);
    sensor.bitDepth = mode.bits.value_or(0);
    configuration.sensorConfig = sensor;
#endif
}

/// Zero unless the format is a sensor's own. Only names tell: SRGGB10_CSI2P is Bayer, and R12 is monochrome.
int raw_bits(const std::string& name)
{
    const size_t digits = name.find_first_of("0123456789");
    const bool raw = (name.starts_with('S') && digits == 5) || (name.starts_with('R') && digits == 1);
    return raw ? std::atoi(name.c_str() + digits) : 0;
}

/// A pipeline that knows no modes ignores them in silence, so it accepts an impossible one too.
bool heeds_modes(lc::Camera& camera)
{
    const Configuration configuration = default_configuration(camera);
    if (!configuration)
        return false;
    request_sensor_mode(*configuration, {});
    return configuration->validate() == lc::CameraConfiguration::Invalid;
}

/// Null unless the camera keeps the format. Each try starts afresh, as validating adjusts other fields too.
Configuration try_format(lc::Camera& camera, const lc::PixelFormat& format, const LibcameraConfig& config)
{
    Configuration configuration = default_configuration(camera);
    if (!configuration)
        return nullptr;
    lc::StreamConfiguration& stream = configuration->at(0);
    stream.pixelFormat = format;
    stream.stride = 0; // Some pipelines would keep that of the default size.
    stream.bufferCount = std::max(stream.bufferCount, CameraBuffers::kWantedCount);
    if (config.size)
        stream.size = lc::Size(config.size->width, config.size->height);
    if (config.mode)
        request_sensor_mode(*configuration, *config.mode);
    if (configuration->validate() == lc::CameraConfiguration::Invalid || stream.pixelFormat != format)
        return nullptr;
    return configuration;
}

} // namespace

std::string camera_model(const lc::Camera& camera)
{
    const auto model = camera.properties().get(lc::properties::Model);
    return model && !model->empty() ? std::string(*model) : camera.id();
}

std::vector<FormatSizes> list_formats(lc::Camera& camera)
{
    const Configuration configuration = default_configuration(camera);
    if (!configuration)
        return {};
    std::vector<FormatSizes> result;
    const lc::StreamFormats& formats = configuration->at(0).formats();
    for (const lc::PixelFormat& format : formats.pixelformats()) {
        std::vector<std::string> sizes;
        for (const lc::Size& size : formats.sizes(format))
            sizes.push_back(size.toString());
        // libcamera lists none if there are several ranges, as with the software ISP.
        if (const lc::SizeRange range = formats.range(format); sizes.empty() && !range.max.isNull())
            sizes.push_back(range.min.toString() + "-" + range.max.toString());
        result.push_back({format.toString(), std::move(sizes)});
    }
    return result;
}

bool shows_color(lc::Camera& camera)
{
    const Configuration configuration = default_configuration(camera);
    return configuration && std::ranges::any_of(configuration->at(0).formats().pixelformats(),
                                                [](const lc::PixelFormat& offer) {
                                                    const auto format = parse_pixel_format(offer.toString());
                                                    return format && format != PixelFormat::Grey;
                                                });
}

bool offers_mjpeg(lc::Camera& camera)
{
    const Configuration configuration = default_configuration(camera);
    return configuration &&
           std::ranges::count(configuration->at(0).formats().pixelformats(), lc::formats::MJPEG) != 0;
}

std::vector<SensorMode> list_sensor_modes(lc::Camera& camera)
{
    const MutedLog muted; // Pipelines log these questions as errors.
    const auto raw = camera.generateConfiguration({lc::StreamRole::Raw});
    if (!raw || raw->empty() || !heeds_modes(camera))
        return {};
    return sensor_modes_in(raw->at(0).formats());
}

std::vector<SensorMode> sensor_modes_in(const lc::StreamFormats& formats)
{
    std::vector<SensorMode> modes;
    for (const lc::PixelFormat& format : formats.pixelformats()) {
        const int bits = raw_bits(format.toString());
        if (bits == 0)
            continue;
        for (const lc::Size& size : formats.sizes(format))
            if (const SensorMode mode{size_of(size), bits}; std::ranges::count(modes, mode) == 0)
                modes.push_back(mode);
    }
    return modes;
}

std::optional<SensorCrop> sensor_crop(const lc::ControlList& properties, const lc::ControlInfoMap& offered,
                                      const lc::ControlList& controls)
{
    // The mode decides the most that can be seen. The ISP cuts that to the picture's shape, unless told
    // otherwise.
    lc::Rectangle area = properties.get(lc::properties::ScalerCropMaximum).value_or(lc::Rectangle());
    if (const auto offer = offered.find(&lc::controls::ScalerCrop); offer != offered.end()) {
        const lc::ControlValue& initial = offer->second.def();
        if (initial.type() == lc::ControlTypeRectangle && !initial.get<lc::Rectangle>().isNull())
            area = initial.get<lc::Rectangle>();
    }
    area = controls.get(lc::controls::ScalerCrop).value_or(area);

    const auto active = properties.get(lc::properties::PixelArrayActiveAreas);
    if (area.isNull() || !active || active->empty())
        return std::nullopt;
    return SensorCrop{{area.x, area.y, size_of(area.size())}, size_of((*active)[0].size())};
}

CameraStream configure(lc::Camera& camera, LibcameraConfig config)
{
    const std::string name = camera_model(camera);
    const Configuration initial = default_configuration(camera);
    if (!initial)
        throw Error(fmt::format("{} offers no video stream; set source.camera to another", name));
    std::vector<lc::PixelFormat> formats = initial->at(0).formats().pixelformats();
    if (std::ranges::count(formats, initial->at(0).pixelFormat) == 0)
        formats.push_back(initial->at(0).pixelFormat);
    std::vector<FormatOffer> offers;
    for (const lc::PixelFormat& format : formats)
        offers.push_back(
            {format.toString(), parse_pixel_format(format.toString()), format == lc::formats::MJPEG});

    if (config.mode) {
        config.mode = choose_sensor_mode(name, list_sensor_modes(camera), *config.mode);
        config.size = config.size.value_or(config.mode->size);
    }

    // A webcam's default is its largest size, at which USB may carry only a few frames a second. libcamera
    // neither tells nor sets a webcam's rate, so its driver is asked.
    const bool sets_rate = camera.controls().count(&lc::controls::FrameDurationLimits) != 0;
    if (!config.size && !sets_rate)
        config.size = v4l2::smooth_webcam_size(v4l2::survey_nodes(), name,
                                               {.format = config.format, .mjpeg = config.mjpeg});

    std::vector<Configuration> tried(formats.size());
    const auto try_offer = [&](size_t i) {
        tried[i] = try_format(camera, formats[i], config);
        return tried[i] ? std::optional(size_of(tried[i]->at(0).size)) : std::nullopt;
    };
    const size_t chosen = choose_format(name, offers, config, try_offer, [&](size_t i, Size size) {
        return v4l2::fastest_webcam_rate(v4l2::survey_nodes(), name, offers[i], size);
    });
    // A program that streams through V4L2 does not hold libcamera's lock, and shows only here.
    if (const int status = camera.configure(tried[chosen].get()); status < 0)
        fail_camera(name, "set its format", -status);

    const lc::StreamConfiguration& stream = tried[chosen]->at(0);
    Format format =
        delivered_format(offers[chosen], size_of(stream.size), color_of(stream.colorSpace), config);
    if (!sets_rate)
        format.rate = v4l2::webcam_rate(v4l2::survey_nodes(), name, offers[chosen], format.size);
    return {std::move(tried[chosen]), format};
}

} // namespace ungrain
