#include <algorithm>
#include <csignal>
#include <filesystem>

#include <fmt/core.h>

#include "base/error.h"
#include "settings/config.h"
#include "tools/common/print.h"
#include "tools/tune/server.h"
#include "tools/ungrain/commands.h"
#include "tools/ungrain/options.h"
#include "tools/ungrain/warnings.h"

namespace ungrain::tool {

namespace {

using tune::Clips;
using tune::FrameWindow;

constexpr size_t kWindowBytes = 64 << 20;

/// Holds the signals that end the command back from this thread, and from those that it starts.
class EndSignals {
public:
    EndSignals()
    {
        ::sigemptyset(&signals_);
        for (const int signal : {SIGINT, SIGTERM, SIGHUP})
            ::sigaddset(&signals_, signal);
        ::pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    }

    /// A second signal ends the program at once, without waiting for a compiler.
    void wait() const
    {
        int signal = 0;
        ::sigwait(&signals_, &signal);
        ::pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
    }

private:
    sigset_t signals_{};
};

/// Keeps as many frames as fit in `bytes`, and at least `least_frames`.
FrameWindow open_window(const std::string& path, const ClipOptions& options, size_t bytes,
                        size_t least_frames)
{
    // Opening a pipe would wait for its writer.
    std::error_code ignored;
    if (path == "-" || std::filesystem::is_fifo(path, ignored))
        throw UsageError(
            fmt::format("'{}' can be read only once; write it to a file, and tune on that", path));
    ClipReader reader(path, options);
    warn_of(reader);
    const size_t frames = std::max(bytes / reader.format().layout.bytes(), least_frames);
    return {std::move(reader), frames};
}

Clips open_clips(const TuneOptions& options)
{
    const std::string& path = options.input.path;
    ClipOptions layout = clip_options(options.input);
    layout.for_raw_only = !options.reference.empty();
    Clips clips{open_window(path, layout, kWindowBytes, Clips::kLongestRunUp + 1),
                FrameWindow(ClipReader(path, layout), 1), std::nullopt, options.chain.gain};
    if (options.reference.empty())
        return clips;
    const FrameWindow& reference =
        clips.reference.emplace(open_window(options.reference, layout, kWindowBytes / 2, 1));
    require_same_size(clips.near.reader(), reference.reader(),
                      "the reference must be the same clip without noise");
    if (reference.count() < clips.near.count())
        warn(fmt::format("the reference has only {} of the clip's {} frames; the others get no scores",
                         reference.count(), clips.near.count()));
    return clips;
}

} // namespace

void serve_tuning(const TuneOptions& options)
{
    tune::Document document(options.chain.config, options.output, options.chain.overrides);
    const Config& config = document.start();
    Clips clips = open_clips(options);
    warn_if_gain_is_missing(config.chain, options.chain.gain_or(clips.near.reader().info().gain));

    // OpenCL drivers start threads too.
    const EndSignals end;
    const auto device = open_device(config.device, options.chain.schedule);
    const std::string subject =
        document.path().empty()
            ? fmt::format("{} on {}", document.name(),
                          std::filesystem::absolute(options.input.path).lexically_normal().string())
            : std::filesystem::absolute(document.path()).lexically_normal().string();
    tune::Session session{.clip = options.input.path,
                          .reference = options.reference,
                          .format = clips.near.format(),
                          .frames = clips.near.count(),
                          .device = device->info().name,
                          .budget_ms = options.budget_ms,
                          .subject = subject};
    tune::Renderer renderer(*device, std::move(clips));
    const tune::Api api{std::move(session), document, renderer};
    const tune::Server server(api, options.port, subject);

    print(server.address() + "\n");
    std::fputs(
        fmt::format("ungrain: open that address in a browser; Ctrl-C ends it. From another machine, first "
                    "run there:\n  ssh -N -L {0}:127.0.0.1:{0} THIS_MACHINE\n",
                    server.port())
            .c_str(),
        stderr);
    if (document.path().empty())
        warn(fmt::format("the page cannot save to {}; -o FILE names a file for that", document.name()));
    end.wait();
    renderer.cancel();
}

} // namespace ungrain::tool
