#pragma once

#include <fstream>
#include <memory>
#include <span>
#include <vector>

#include "media/recording/side_file.h"

namespace ungrain::recording {

/// Reads a recording from one of its segments on. Most callers want the ClipReader that holds this.
class Reader {
public:
    /// Throws an Error if the segment is damaged, or of a newer version.
    explicit Reader(const std::string& side_file);

    const Header& header() const { return header_; }
    uint64_t frame_count() const;
    /// Both files of every segment.
    std::vector<std::string> files() const;

    /// Fills all of `frame`, which has the size of one. False at the end.
    bool read(std::span<uint8_t> frame);
    bool skip() { return read({}); }
    void rewind();

    // These are of the frame that was read last, or at first of the first.

    const FrameInfo& info() const { return state_.info; }
    /// Another object after each live change. Null only if the side file has lost its beginning.
    const std::shared_ptr<const ChainState>& chain() const { return state_.chain; }
    /// How many frames the recorder had lost by then, and how many it had kept before the first of them.
    uint64_t lost() const { return state_.lost; }
    uint64_t frames_before_loss() const { return state_.frames_before_loss; }
    /// What has proved to be missing from the files, as sentences.
    const std::vector<std::string>& damage() const { return state_.damage; }

private:
    struct Segment {
        std::string side_file;
        std::string frames_file;
        uint64_t frames;
    };

    struct State {
        size_t segment = 0;
        uint64_t line = 0;
        uint64_t frames = 0;
        uint64_t frames_in_segment = 0;
        bool lines_ended = false;
        bool ended = false;
        FrameInfo info;
        std::shared_ptr<const ChainState> chain;
        uint64_t lost = 0;
        uint64_t frames_before_loss = 0;
        std::vector<std::string> damage;
    };

    void find_segments(const std::string& first);
    void open_segment(size_t index);
    bool advance();
    bool read_to_frame_line();
    void guess_info();

    Header header_;
    std::vector<Segment> segments_;
    std::string missing_; ///< Why the last segment's successor is not among them.
    std::vector<char> line_;
    std::ifstream lines_;
    std::ifstream frames_;
    State state_;
};

} // namespace ungrain::recording
