#include <atomic>
#include <system_error>

#include "base/file.h"
#include "base/system_error.h"
#include "daemon/log.h"
#include "daemon/sinks/stream/sinks.h"
#include "daemon/sinks/stream/stream_sink.h"

namespace ungrain {
namespace {

std::string read_password(const std::string& path)
{
    constexpr size_t kLongest = 1024;
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    auto [text, error] = read_whole_file(path, kLongest);
    // The name is not repeated, since it may be the password, typed in the wrong place.
    if (error != 0)
        throw ConfigError(
            fmt::format("cannot read the password_file: {}; it must hold the password, and the daemon's "
                        "user must be allowed to read it (for the service: chgrp ungrain, chmod 640)",
                        reason(error)));
    if (text.starts_with(kByteOrderMark))
        text.erase(0, kByteOrderMark.size());
    text.erase(text.find_last_not_of("\r\n") + 1);
    if (text.empty() || std::ranges::any_of(text, [](unsigned char c) { return c < ' '; }))
        throw ConfigError(
            fmt::format("{} must hold the password and nothing else, as one line of UTF-8", path));
    return text;
}

std::string_view cure_for(int code)
{
    switch (code) {
    case EAFNOSUPPORT:
    case EPERM:
        return "the service is closed to the network, until /usr/share/ungrain/network.conf is copied to "
               "its drop-in folder, as that file describes";
    case EADDRINUSE: return "stop the program that has this port, or choose another in 'listen'";
    case EACCES: return "choose a port from 1024 up in 'listen'";
    default: return "'listen' must name an address of this machine";
    }
}

class RtspOutlet final : public Outlet {
public:
    explicit RtspOutlet(const RtspSinkConfig& config)
        : config_(config), password_(config.user.empty() ? "" : read_password(config.password_file))
    {
    }

    void set_up() override
    {
        if (path_)
            return;
        try {
            path_ = streaming().serve(config_, password_);
        } catch (const std::system_error& error) {
            const int code = error.code().value();
            throw Error(fmt::format("cannot listen: {}; {}", reason(code), cure_for(code)));
        }
        serving_ = true;
        log::info("serving rtsp://{}{} to {}", config_.listen(), config_.path,
                  config_.user.empty() ? "anyone who can reach it" : config_.user);
    }

    std::unique_ptr<Feed> open(const ClipFormat& format, const std::string& encoder) override
    {
        return path_->feed(format, config_.encoder, encoder);
    }

    bool wants_keyframe() override { return path_->wants_keyframe(); }
    std::optional<size_t> clients() const override { return serving_ ? path_->clients() : 0; }

private:
    const RtspSinkConfig config_;
    const std::string password_;
    std::unique_ptr<RtspPath> path_;
    std::atomic<bool> serving_ = false; ///< From then on, `path_` stays as it is.
};

} // namespace

std::unique_ptr<Sink> make_rtsp_sink(Device& device, const RtspSinkConfig& config)
{
    return std::make_unique<StreamSink>(device,
                                        StreamSink::Options{.name = "rtsp://" + config.listen() + config.path,
                                                            .shape = config.shape,
                                                            .encoder = config.encoder},
                                        std::make_unique<RtspOutlet>(config));
}

} // namespace ungrain
