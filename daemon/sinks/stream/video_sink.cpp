#include "daemon/log.h"
#include "daemon/sinks/output_file.h"
#include "daemon/sinks/stream/sinks.h"
#include "daemon/sinks/stream/stream_sink.h"
#include "media/clip/names.h"

namespace ungrain {
namespace {

Streaming::Muxer muxer_for(const std::string& path)
{
    return has_extension(path, ".mkv") ? Streaming::Muxer::Matroska : Streaming::Muxer::Mp4;
}

/// Each file has an encoder and a muxer of its own, so it starts with a key frame at the very frame of the
/// cut.
class VideoFiles final : public Outlet {
public:
    VideoFiles(const VideoSinkConfig& config, bool lossless)
        : config_(config), file_(config.path, config.limits, !lossless)
    {
    }

    void set_up() override
    {
        if (file_.kind() != OutputFile::Kind::Regular)
            throw ConfigError(
                "a video needs a regular file; for a pipe, use a sink of type file or gstreamer");
        if (!std::exchange(tried_, true))
            file_.try_out();
    }

    std::unique_ptr<Feed> open(const ClipFormat& format, const std::string& encoder) override
    {
        file_.open();
        // Segments go unmentioned, as they may come every few seconds for months.
        if (std::exchange(announced_, format) != format)
            log::info("writing {}x{} to {}", format.layout.size.width, format.layout.size.height,
                      file_.current_name());
        return streaming().encode(format, config_.encoder, encoder, muxer_for(config_.path));
    }

    void store(Feed& feed) override
    {
        for (const Feed::Chunk& chunk : feed.take()) {
            if (chunk.offset < file_.length())
                file_.rewrite(chunk.offset, chunk.bytes);
            else
                file_.write("", chunk.bytes, {});
        }
    }

    void close(bool failed) override { failed ? file_.abandon() : file_.close(); }

    bool wants_cut(const Feed::Progress& progress, double seconds) override
    {
        if (file_.was_deleted()) {
            log::warning("{} was deleted; going on in a new file", file_.current_name());
            return true;
        }
        // The size is known only afterwards, so allow for the headers and indices, and for the largest
        // frames.
        constexpr uint64_t kHeaderBytes = 2048, kBytesForFrame = 32;
        const uint64_t expected = kHeaderBytes + progress.bytes + kBytesForFrame * progress.given +
                                  (progress.given - progress.done + 1) * progress.largest;
        return file_.wants_cut(expected - std::min(expected, file_.length()), seconds);
    }

    bool may_recover() override { return file_.has_room(0); }

private:
    const VideoSinkConfig config_;
    OutputFile file_;
    bool tried_ = false;
    std::optional<ClipFormat> announced_;
};

} // namespace

std::unique_ptr<Sink> make_video_sink(Device& device, const VideoSinkConfig& config, bool lossless)
{
    return std::make_unique<StreamSink>(
        device,
        StreamSink::Options{config.path, config.shape, lossless, config.encoder, muxer_for(config.path)},
        std::make_unique<VideoFiles>(config, lossless));
}

} // namespace ungrain
