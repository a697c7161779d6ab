#include "tools/ungrain/picture_reader.h"

#include <fmt/core.h>

#include "isp/frame_copier.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/device.h"
#include "isp/pixel_format.h"
#include "media/jpeg/stream.h"
#include "media/recording/reader.h"

namespace ungrain::tool {

class PictureReader::Converter {
public:
    Converter(const Layout& from, ColorSpace color)
        : from_(from), to_(Layout::packed(PixelFormat::Nv12, from.size)), color_(color), device_("auto"),
          in_(device_, from_.bytes()), out_(device_, to_.bytes()), copier_(device_)
    {
    }

    std::span<uint8_t> input() { return in_.memory(); }

    HostPicture convert()
    {
        in_.to_device();
        copier_.enqueue(device_.queue(), from_.frame(in_.buffer(), color_), to_.frame(out_.buffer(), color_));
        out_.to_host();
        device_.finish();
        return host_picture(to_, out_.memory());
    }

private:
    const Layout from_;
    const Layout to_;
    const ColorSpace color_;
    Device device_;
    SharedBuffer in_;
    SharedBuffer out_;
    FrameCopier copier_;
};

PictureReader::PictureReader(ClipReader& clip, ColorSpace color) : clip_(clip)
{
    const Layout& layout = clip.format().layout;
    if (info_of(layout.format).sampling == Sampling::Yuv420)
        frame_.resize(layout.bytes());
    else
        converter_ = std::make_unique<Converter>(layout, color);
}

PictureReader::~PictureReader() = default;

bool PictureReader::read()
{
    if (clip_.read(converter_ ? converter_->input() : frame_)) {
        ++frames_read_;
        return true;
    }
    if (frames_read_ == 0)
        clip_.fail_no_frames();
    return false;
}

HostPicture PictureReader::picture()
{
    return converter_ ? converter_->convert() : host_picture(clip_.format().layout, frame_);
}

std::vector<std::string> PictureReader::damage() const
{
    std::vector<std::string> warnings;
    if (const recording::Reader* recording = clip_.recording())
        warnings = recording->damage();
    if (const MjpegStream* mjpeg = clip_.mjpeg(); mjpeg && mjpeg->damaged() > 0)
        warnings.push_back(mjpeg->damage());
    if (clip_.leftover() > 0)
        warnings.push_back(fmt::format("{} is cut off {} bytes into frame {}", clip_.name(), clip_.leftover(),
                                       frames_read_ + 1));
    return warnings;
}

} // namespace ungrain::tool
