#include "daemon/sinks/stream/gst/encoders.h"
#include "daemon/sinks/stream/gst/muxing.h"
#include "daemon/sinks/stream/gst/rtsp_server.h"

namespace ungrain::gst {
namespace {

class Module final : public Streaming {
public:
    Module() { gst_init(nullptr, nullptr); }

    std::vector<std::string> encoders(const EncoderConfig& config, Muxer muxer) override
    {
        for (const char* element : {"appsrc", "videoconvert", name_of(muxer)})
            require(element);
        std::vector<std::string> names = installed_encoders(config);
        require(name_of(config.codec) + "parse");
        return names;
    }

    std::unique_ptr<Feed> encode(const ClipFormat& format, const EncoderConfig& config,
                                 const std::string& encoder, Muxer muxer) override
    {
        auto feed = std::make_unique<PipelineFeed>(format, false, true);
        add_encoder(feed->row(), format, config, encoder);
        feed->count_packets();
        add_muxer(*feed, muxer);
        feed->start();
        return feed;
    }

    void check(const std::string& pipeline) override
    {
        for (const char* element : {"appsrc", "videoconvert"})
            require(element);
        parse_pipeline(pipeline);
    }

    std::unique_ptr<Feed> run(const ClipFormat& format, const std::string& pipeline, bool live) override
    {
        auto feed = std::make_unique<PipelineFeed>(format, live, false);
        feed->row().add(parse_pipeline(pipeline));
        feed->start();
        return feed;
    }

    std::unique_ptr<RtspPath> serve(const RtspSinkConfig& config, const std::string& password) override
    {
        return serve_rtsp(config, password);
    }
};

} // namespace
} // namespace ungrain::gst

ungrain::Streaming* ungrain_streaming()
{
    static ungrain::gst::Module module;
    return &module;
}
