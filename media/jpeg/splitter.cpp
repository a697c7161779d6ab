#include "media/jpeg/splitter.h"

#include <cstdint>

namespace ungrain {
namespace {

/// Bounds the memory that a stream without markers can take.
constexpr size_t kMaxJpegBytes = size_t{64} << 20;

} // namespace

/// Reads until the frame has `count` bytes. False if the stream ends first.
bool JpegSplitter::has(size_t count)
{
    constexpr size_t kChunk = size_t{64} << 10;
    while (bytes_.size() - begin_ < count) {
        bytes_.erase(0, begin_);
        begin_ = 0;
        const size_t had = bytes_.size();
        bytes_.resize(had + kChunk);
        bytes_.resize(had + read_(&bytes_[had], kChunk));
        if (bytes_.size() == had)
            return false;
    }
    return true;
}

bool JpegSplitter::holds_at(size_t offset, std::string_view text)
{
    for (const char c : text)
        if (!has(++offset) || bytes_[begin_ + offset - 1] != c)
            return false;
    return true;
}

/// Passes over the segments before the pixels, since a table or a thumbnail may hold the bytes of a marker.
/// A segment's length is believed only if another marker follows there.
size_t JpegSplitter::skip_header()
{
    constexpr size_t kFirstSegment = 0xc0, kFirstRestart = 0xd0, kStartOfScan = 0xda, kFill = 0xff;
    size_t at = 2;
    while (at < kMaxJpegBytes && has(at + 4)) {
        const auto byte = [&](size_t i) -> size_t { return static_cast<uint8_t>(bytes_[begin_ + at + i]); };
        const size_t marker = byte(1);
        const size_t following = marker == kFill ? at + 1 : at + 2 + (byte(2) << 8 | byte(3));
        if (marker < kFirstSegment || (marker >= kFirstRestart && marker <= kStartOfScan) ||
            !holds_at(following, "\xff"))
            break;
        // A picture that starts here and goes on is no thumbnail but the next frame, so this one was cut off.
        // The zero is in its first segment's length, and no quantisation table has one.
        const size_t start =
            std::string_view(bytes_).substr(begin_ + at, following + 1 - at).rfind(kJpegStart);
        if (start != std::string::npos && holds_at(at + start + 4, {"\0", 1}) &&
            bytes_.find(kJpegEnd, begin_ + at + start) >= begin_ + following)
            break;
        at = following;
    }
    return at;
}

/// After the end marker, or else at the next picture's start, or else at the end of the stream.
size_t JpegSplitter::find_end(size_t from)
{
    while (from < kMaxJpegBytes && has(from + 1)) {
        const size_t found = bytes_.find('\xff', begin_ + from);
        if (found == std::string::npos) {
            from = bytes_.size() - begin_;
            continue;
        }
        from = found - begin_;
        if (holds_at(from, kJpegEnd))
            return from + kJpegEnd.size();
        if (holds_at(from, kJpegStart))
            break;
        ++from;
    }
    return from;
}

std::optional<std::string_view> JpegSplitter::next()
{
    while (has(1)) {
        const bool starts = holds_at(0, kJpegStart);
        const size_t size = find_end(starts ? skip_header() : 0);
        const std::string_view frame = std::string_view(bytes_).substr(begin_, size);
        begin_ += size;
        // With neither marker it is padding, or the boundary between the parts of an HTTP stream.
        if (starts || frame.ends_with(kJpegEnd))
            return frame;
    }
    return std::nullopt;
}

} // namespace ungrain
