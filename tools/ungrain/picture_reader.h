#pragma once

#include <memory>
#include <string>
#include <vector>

#include "media/clip/reader.h"
#include "media/metrics/samples.h"

namespace ungrain::tool {

/// Reads a clip's frames into the host's memory, as the 4:2:0 that a chain would get. Only a clip of another
/// sampling needs an OpenCL device.
class PictureReader {
public:
    /// RGB is converted to `color`. The clip must outlive this.
    PictureReader(ClipReader& clip, ColorSpace color);
    ~PictureReader();

    /// False at the end. Throws an Error if that comes before the first frame.
    bool read();
    /// Of the frame that was read last.
    HostPicture picture();
    uint64_t frames_read() const { return frames_read_; }
    /// Warnings of what was missing from the frames so far.
    std::vector<std::string> damage() const;

private:
    class Converter;

    ClipReader& clip_;
    std::vector<uint8_t> frame_; ///< Unless there is a converter.
    std::unique_ptr<Converter> converter_;
    uint64_t frames_read_ = 0;
};

} // namespace ungrain::tool
