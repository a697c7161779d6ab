#include "base/text.h"
#include "daemon/sinks/stream/sinks.h"
#include "daemon/sinks/stream/stream_sink.h"

namespace ungrain {
namespace {

class UsersPipeline final : public Outlet {
public:
    UsersPipeline(std::string text, bool live) : text_(std::move(text)), live_(live) {}

    void set_up() override { streaming().check(text_); }
    std::unique_ptr<Feed> open(const ClipFormat& format, const std::string& /*encoder*/) override
    {
        return streaming().run(format, text_, live_);
    }

private:
    const std::string text_;
    const bool live_;
};

} // namespace

std::unique_ptr<Sink> make_gstreamer_sink(Device& device, const GstreamerSinkConfig& config, bool lossless)
{
    // The last element names the sink. Its properties stay out of the log, since they may hold a passphrase.
    const std::string_view last =
        trim_spaces(std::string_view(config.pipeline).substr(config.pipeline.rfind(" ! ") + 1));
    const std::string_view element = trim_spaces(last.substr(last.starts_with("! ") ? 2 : 0));
    const std::string name = "gstreamer " + std::string(element.substr(0, element.find_first_of(" \n\t")));
    return std::make_unique<StreamSink>(device, StreamSink::Options{name, config.shape, lossless},
                                        std::make_unique<UsersPipeline>(config.pipeline, !lossless));
}

} // namespace ungrain
