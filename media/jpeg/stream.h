#pragma once

#include "media/jpeg/decoder.h"
#include "media/jpeg/splitter.h"

namespace ungrain {

/// The good frames of an MJPEG stream. The first that decodes without damage decides their size.
class MjpegStream {
public:
    /// Reads up to that frame, or throws an Error about the clip `name`. The others are for JpegSplitter.
    MjpegStream(std::string name, const JpegSplitter::Read& read, std::string start);

    /// Decodes the next good frame. False at the end.
    bool advance();
    const JpegDecoder& decoder() const { return *decoder_; }
    /// The stream has been put back to its start.
    void restart();

    /// The frames that were skipped since the start.
    uint64_t damaged() const { return damaged_; }
    /// A warning about them. Empty if there are none.
    std::string damage() const;

    /// How many frames of another reading of the stream look good. It decodes none, so some may not be.
    uint64_t count_frames(const JpegSplitter::Read& read) const;

private:
    bool take(const std::string& problem);

    std::string name_;
    JpegSplitter::Read read_;
    JpegSplitter splitter_;
    std::optional<JpegDecoder> decoder_;
    bool ahead_ = false; ///< The decoder holds the first frame, which advance() has yet to give.
    uint64_t seen_ = 0;
    uint64_t damaged_ = 0;
    std::string first_damage_;
};

} // namespace ungrain
