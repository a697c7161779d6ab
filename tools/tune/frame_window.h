#pragma once

#include <deque>
#include <vector>

#include "media/clip/reader.h"

namespace ungrain::tune {

/// Any frame of a clip, in bounded memory: it keeps those that it read last. One thread uses it at a time.
class FrameWindow {
public:
    struct Entry {
        std::vector<uint8_t> bytes;
        FrameInfo info;
    };

    /// Keeps `frames` frames. Throws an Error if the clip is empty, or cannot be read twice.
    FrameWindow(ClipReader reader, size_t frames);

    const ClipReader& reader() const { return reader_; }
    const ClipFormat& format() const { return reader_.format(); }
    const std::string& name() const { return reader_.name(); }
    int count() const { return count_; }

    /// Valid until the next call. Throws an Error if the file no longer has that frame.
    const Entry& at(int number);

private:
    ClipReader reader_;
    size_t capacity_;
    int count_ = 0;
    int next_ = 0; ///< The reader's place, and so the end of the window.
    std::deque<Entry> window_;
};

} // namespace ungrain::tune
