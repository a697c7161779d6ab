#pragma once

#include <csignal>
#include <vector>

#include "media/recording/side_file.h"
#include "tools/common/connection.h"

namespace ungrain::ctl {

/// While this lives, Ctrl-C, SIGTERM and SIGHUP end the Stream and not the process. There is one at a time.
class Interruption {
public:
    Interruption();
    ~Interruption();
    Interruption(const Interruption&) = delete;
    Interruption& operator=(const Interruption&) = delete;

    static bool happened();

private:
    std::array<struct sigaction, 3> before_{};
};

/// The frames that the daemon sends in answer to `record` or `snapshot`.
class Stream {
public:
    /// Sends the request, and reads as far as the header.
    Stream(const Target& target, const Json& request, std::chrono::seconds timeout);
    ~Stream();
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;

    const recording::Header& header() const { return header_; }
    /// Empty if the stream is cut off. After a frame's line, frame() has all its bytes.
    std::optional<recording::Line> next();
    std::span<const uint8_t> frame() const { return frame_; }

private:
    Connection connection_;
    recording::Header header_;
    std::vector<uint8_t> frame_;
};

void warn(std::string_view text);

} // namespace ungrain::ctl
