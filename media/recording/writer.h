#pragma once

#include <span>

#include "media/recording/side_file.h"
#include "media/series/series.h"

namespace ungrain::recording {

/// Writes a recording, in segments that are each a whole recording. It overwrites no file, and leaves no
/// segment without a frame. On an Error both files end on a whole frame.
class Writer {
public:
    /// Creates the first two files at once. `name` may end in either's extension.
    Writer(const std::string& name, const SeriesLimits& limits);
    ~Writer();
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;

    /// This comes first. Throws a ConfigError if the limits are too small for its frames.
    void write(const Header& header);
    void write(const ChainState& chain);
    void write(const Lost& lost) { append_line(pending_, lost); }
    void write(const FrameInfo& info, std::span<const uint8_t> frame);
    /// Writes the end line, and waits for the disk.
    void finish(const std::string& reason);

    uint64_t frames() const { return frames_; }
    uint64_t segments() const { return header_.segment; }
    /// The side files of the first segment, which the size limit may have deleted, and of the current one.
    const std::string& first_path() const { return first_path_; }
    const std::string& path() const { return files_[kSide].path; }
    std::string oldest_path() const { return series_.oldest(std::string(kSideExtension)); }
    const std::string& frames_path() const { return files_[kFrames].path; }
    /// Whether the name was taken, so that the first segment has a number.
    bool renamed() const { return renamed_; }

private:
    static constexpr size_t kFrames = 0;
    static constexpr size_t kSide = 1;

    void cut();
    void append(std::string_view lines, std::span<const uint8_t> frame = {});

    const SeriesLimits limits_;
    Series series_;
    std::vector<Series::File> files_;
    std::string first_path_;
    bool renamed_;
    std::array<int64_t, 2> lengths_{}; ///< Of `files_`, up to the last whole frame.

    Header header_;
    std::string chain_line_;
    std::string pending_; ///< Lines that go out with the next frame's.
    std::string line_;
    uint64_t frames_ = 0;
    int64_t last_timestamp_ = 0;
    uint64_t segment_ns_ = 0; ///< Since the segment's first frame.
};

} // namespace ungrain::recording
