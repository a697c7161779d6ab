#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "media/clip/input.h"
#include "media/series/claims.h"

namespace ungrain {

/// Whether a ClipReader would open a recording. A size on the command line asks for its bare .nv12 file.
bool is_recording(const std::string& path, const ClipOptions& options);

/// Reads a clip from a file, a folder, a pipe or standard input ("-"). One thread uses it at a time.
class ClipReader {
public:
    /// Opens a Y4M clip, MJPEG, a recording or raw frames. Throws an Error if it cannot, or if they do not
    /// suit `options`. Once the descriptor `stop` is readable, a wait for a pipe ends as if the clip had.
    explicit ClipReader(const std::string& path, const ClipOptions& options = {}, int stop = -1);

    const ClipFormat& format() const { return input_->format; }
    /// The path, or "standard input".
    const std::string& name() const { return input_->name; }
    /// Whether only the options say what the frames are.
    bool is_raw() const { return input_->raw; }
    /// What the user should be told, since the last call. Opening adds some, as does a pipe's first frame.
    std::vector<std::string> take_warnings() { return std::exchange(input_->warnings, {}); }

    /// Fills the first format().layout.bytes() of `frame`. False at the end of the clip.
    bool read(std::span<uint8_t> frame);
    /// Passes over a frame of a clip that can_rewind(), without reading its pixels. False at the end.
    bool skip();
    /// Of the frame that was read last, or at first of the first: as recorded, or else by the clip's rate.
    FrameInfo info() const;
    /// Null unless the clip is a recording.
    const recording::Reader* recording() const { return input_->recording(); }
    /// Null unless the clip is MJPEG, whose damaged frames read() and skip() pass over.
    const MjpegStream* mjpeg() const { return input_->mjpeg(); }
    /// After the end: how many bytes there were of a last frame that was cut off.
    size_t leftover() const { return input_->leftover; }

    /// Throws the Error for a clip that ends before its first frame does.
    [[noreturn]] void fail_no_frames() const;

    /// The whole frames that the file's length suggests, or for MJPEG its markers. Unknown for a pipe.
    std::optional<uint64_t> frame_count() const { return input_->frame_count(); }

    bool can_rewind() const { return input_->can_rewind(); }
    /// Goes back to the first frame. Throws an Error on a pipe.
    void rewind();

    /// Whether writing to `path` ("-" is standard output) would change this clip, also through a link.
    bool is_same_file(const std::string& path) const;

private:
    std::unique_ptr<ClipInput> input_;
    FileClaims claims_; ///< On each file that it reads, or will.
};

} // namespace ungrain
