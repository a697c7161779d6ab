#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include <fmt/core.h>

#include "base/error.h"
#include "base/printable.h"
#include "isp/config/presets.h"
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

    /// Returns the signal. A second one ends the program at once, without waiting for a compiler.
    int wait() const
    {
        int signal = 0;
        ::sigwait(&signals_, &signal);
        ::pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
        return signal;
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

void announce(const tune::Server& server, const tune::Document& document)
{
    print(server.address() + "\n");
    std::fputs(
        fmt::format("ungrain: open that address in a browser; Ctrl-C ends it. From another machine, first "
                    "run there:\n  ssh -N -L {0}:127.0.0.1:{0} THIS_MACHINE\n",
                    server.port())
            .c_str(),
        stderr);
    if (document.path().empty())
        warn(fmt::format("the page cannot save to {}; -o FILE names a file for that", document.name()));
}

tune::Document open_live_document(const TuneOptions& options, const tune::Live& live)
{
    if (options.chain.config_given)
        return {options.chain.config, options.output, {}};
    const tune::DaemonStatus daemon = live.last_status();
    try {
        if (!live.file().empty())
            return {live.file(), options.output, {}};
        if (!daemon.config_file.empty() && !config::find_preset(daemon.config_file))
            warn(fmt::format("the daemon's file, {}, is out of reach, as through a forwarded socket. To save "
                             "with its comments, name it or a copy with -c",
                             daemon.config_file));
    } catch (const ConfigError& error) {
        warn(fmt::format("going on without the daemon's file: {}", error.what()));
    }
    std::string text = daemon.config;
    try {
        parse_config(text, "the daemon's configuration");
    } catch (const ConfigError& error) {
        warn(fmt::format("only the chain can be copied or saved, since {}", error.what()));
        text = daemon.section("chain");
    }
    return {"the daemon's configuration", text, options.output, {}};
}

std::string shell_word(std::string_view text)
{
    std::string word = " '";
    for (const char c : text)
        word += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return word + "'";
}

/// Only a user at the terminal can answer. Without one, the daemon keeps what it runs.
void offer_old_values(const TuneOptions& options, tune::Live& live, bool may_ask)
{
    const std::vector<std::string> settings = live.way_back();
    if (settings.empty())
        return;
    std::string command = "ungrainctl";
    if (!options.socket.empty())
        command += " --socket" + shell_word(options.socket);
    if (!options.instance.empty())
        command += " --instance" + shell_word(options.instance);
    command += " set";
    for (const std::string& setting : settings)
        command += shell_word(setting);
    std::fprintf(
        stderr,
        "\nungrain: the daemon was left with values that are not saved. This puts the old ones back:\n"
        "  %s\n",
        printable(command).c_str());
    if (!may_ask || !live.watch(false).status.answers)
        return;
    std::fputs("Put them back now? [Y/n] ", stderr);
    char answer[64] = "";
    if (!std::fgets(answer, sizeof answer, stdin) || !std::strchr("yY\n", answer[0])) {
        tell("ungrain", "the daemon keeps the new values until it restarts or reloads");
        return;
    }
    live.steer(live.old_stages());
    tell("ungrain", "the old values are back");
}

void serve_live(const TuneOptions& options)
{
    tune::Live live({.socket = options.socket, .instance = options.instance});
    tune::Document document = open_live_document(options, live);
    const std::string& path = document.path();
    if (!path.empty() && ::access(path.c_str(), W_OK) != 0 && errno != ENOENT)
        warn(fmt::format("Save will fail, as {} is not writable; use sudo, or -o FILE", path));

    const EndSignals end;
    const std::string subject = fmt::format("live {} {}", options.socket, options.instance);
    const tune::Api api{{.budget_ms = options.budget_ms, .subject = subject}, document, nullptr, &live};
    int signal = 0;
    {
        const tune::Server server(api, options.port, subject);
        announce(server, document);
        signal = end.wait();
        live.cancel();
    }
    offer_old_values(options, live, signal == SIGINT && ::isatty(STDIN_FILENO));
}

void serve_clip(const TuneOptions& options)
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
    const tune::Api api{std::move(session), document, &renderer};
    const tune::Server server(api, options.port, subject);
    announce(server, document);
    end.wait();
    renderer.cancel();
}

} // namespace

void serve_tuning(const TuneOptions& options)
{
    if (!options.live && options.input.path.empty())
        throw UsageError("input is required: name a clip, or give --live for a running daemon");
    options.live ? serve_live(options) : serve_clip(options);
}

} // namespace ungrain::tool
