#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tools/common/connection.h"
#include "tools/tune/renderer.h"

namespace ungrain::tune {

/// What the page shows of a daemon's status.
struct DaemonStatus {
    bool answers = true; ///< If not, all but `trouble` is as it last was.
    std::string trouble; ///< Why there are no frames, if that is known.
    std::string source;
    ClipFormat format; ///< Its size is 0x0 until the source has had one.
    std::string device;
    double fps = 0;
    double frame_ms = 0;
    uint64_t dropped = 0;
    std::vector<StageTime> times;
    std::vector<StageConfig> stages;
    std::string config_file; ///< As the daemon was given it, so it may be a preset, or relative.
    std::string config;      ///< The YAML in force.

    /// The lines of one top-level key of `config`. The whole may name files that only the daemon can read.
    std::string section(std::string_view key) const;
};

/// A running daemon, watched and steered through its control socket. Any thread may use it. Each call
/// connects anew, so the daemon and a tunnel to it may come and go.
class Live {
public:
    struct View {
        DaemonStatus status;
        std::optional<Picture> picture; ///< Unset if none came; the status then says why.
        bool has_noise = false;
    };

    /// Throws an Error if no daemon answers.
    explicit Live(ctl::Target target);

    /// The file that the daemon runs from. Empty if it has none, or may be on another machine.
    const std::string& file() const { return file_; }
    DaemonStatus last_status() const;
    /// The status, and if asked the next frame before and after the chain. The daemon sends one frame for
    /// each call, so the caller and the link set the rate.
    View watch(bool with_picture);
    /// Makes the frames under way, and all later ones, fail.
    void cancel() { cancelled_ = true; }

    /// Returns once the daemon runs `stages`. Throws a ConfigError if it refuses them, or another Error.
    void steer(const std::vector<StageConfig>& stages);
    /// Those that the daemon ran at the start, or that were last saved.
    std::vector<StageConfig> old_stages() const;
    void set_old_stages(std::vector<StageConfig> stages);
    /// The settings that bring the old stages back. None if they run, or if steer() has changed nothing.
    std::vector<std::string> way_back();

private:
    DaemonStatus ask_status(ctl::Connection& connection);
    void fetch_pair(ctl::Connection& connection, View& view) const;
    std::vector<uint8_t> read_planes(ctl::Connection& connection, const Layout& layout) const;

    const ctl::Target target_;
    std::string file_;
    std::atomic<bool> cancelled_ = false;
    std::atomic<bool> steered_ = false;
    std::mutex watching_; ///< Several tabs take turns, since the daemon serves only a few snapshots at once.
    std::mutex steering_;
    mutable std::mutex mutex_; ///< Guards what follows.
    DaemonStatus status_;
    std::vector<StageConfig> old_;
};

} // namespace ungrain::tune
