#pragma once

// What the sinks need of GStreamer. It lies in a module (gst/), so that the daemon runs where GStreamer is
// not installed. The module calls nothing of the daemon's, and does not log.

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "media/clip/format.h"
#include "settings/config.h"

namespace ungrain {

/// Something has to be installed, so trying again is of no use.
class MissingPackage : public Error {
public:
    using Error::Error;
};

/// A running pipeline that takes frames. It works on threads of its own, and no call waits for those. One
/// thread uses it at a time. Destroying it waits for a second at most, and leaves a pipeline that hangs
/// behind.
class Feed {
public:
    struct Progress {
        bool hungry = false;  ///< It has started, and taken every frame.
        bool ended = false;   ///< After end(), everything has come out.
        uint64_t given = 0;   ///< Frames.
        uint64_t done = 0;    ///< Frames that have left the encoder, or without one, that have been taken.
        uint64_t bytes = 0;   ///< That the encoder has made.
        uint64_t largest = 0; ///< The bytes of the largest frame.
    };

    /// Part of a file. Either it follows all earlier ones, or it replaces bytes of theirs.
    struct Chunk {
        uint64_t offset;
        std::vector<uint8_t> bytes;
    };

    virtual ~Feed() = default;

    /// Readable when poll() may have news.
    virtual int fd() const = 0;
    /// Throws an Error if the pipeline has failed.
    virtual Progress poll() = 0;
    /// `pixels` are not copied, and are let go of on any thread.
    virtual void push(std::shared_ptr<const uint8_t> pixels, std::chrono::nanoseconds time,
                      bool keyframe) = 0;
    virtual void end() = 0;
    /// What a muxer has made since the last call. A file that ends after any of them plays.
    virtual std::vector<Chunk> take() = 0;
};

/// One stream of an RTSP server, which runs while it has any.
class RtspPath {
public:
    virtual ~RtspPath() = default;

    /// Any thread may ask.
    virtual size_t clients() const = 0;
    /// Whether a client has begun to wait for a key frame since the last call.
    virtual bool wants_keyframe() = 0;
    /// Its frames' times are those of the monotonic clock.
    virtual std::unique_ptr<Feed> feed(const ClipFormat& format, const EncoderConfig& config,
                                       const std::string& encoder) = 0;
};

/// Any thread may call these. Formats have a rate, and the layout of gstreamer_layout().
class Streaming {
public:
    enum class Muxer { None, Mp4, Matroska };

    /// The installed encoders that `config` allows, by GStreamer's names. Hardware comes first, and there is
    /// at most one in software. Throws MissingPackage if there is none, or if another element is missing.
    virtual std::vector<std::string> encoders(const EncoderConfig& config, Muxer muxer) = 0;
    /// Without a muxer, the result is thrown away.
    virtual std::unique_ptr<Feed> encode(const ClipFormat& format, const EncoderConfig& config,
                                         const std::string& encoder, Muxer muxer) = 0;

    /// Throws a ConfigError or MissingPackage if run() would.
    virtual void check(const std::string& pipeline) = 0;
    virtual std::unique_ptr<Feed> run(const ClipFormat& format, const std::string& pipeline, bool live) = 0;

    /// Throws a std::system_error if it cannot listen.
    virtual std::unique_ptr<RtspPath> serve(const RtspSinkConfig& config, const std::string& password) = 0;

protected:
    ~Streaming() = default;
};

/// I420 as GStreamer lays it out, which elements such as shmsink take for granted.
inline Layout gstreamer_layout(Size size)
{
    const size_t stride = round_up(size.width, 4);
    return {PixelFormat::I420, size, stride, static_cast<size_t>(round_up(size.half().width, 4)),
            stride * round_up(size.height, 2)};
}

/// Loads the module at the first call, for good. Throws MissingPackage if it cannot.
Streaming& streaming();

} // namespace ungrain

extern "C" [[gnu::visibility("default")]] ungrain::Streaming* ungrain_streaming();
