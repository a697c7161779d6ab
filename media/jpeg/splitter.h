#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace ungrain {

/// How every JPEG picture begins: its start marker, and the first byte of the next marker.
inline constexpr std::string_view kJpegStart = "\xff\xd8\xff";
inline constexpr std::string_view kJpegEnd = "\xff\xd9";

/// Cuts a stream of JPEG pictures into frames by their markers, and finds the next one after any damage.
class JpegSplitter {
public:
    /// Reads at least one byte, or none at the end.
    using Read = std::function<size_t(char* to, size_t size)>;

    /// `start` has been taken from the stream already.
    explicit JpegSplitter(Read read, std::string start = {})
        : read_(std::move(read)), bytes_(std::move(start))
    {
    }

    /// The next frame, or what is left of it, until the next call. Empty at the end. It reads no further than
    /// it must, so a frame from a pipe does not wait for the following one.
    std::optional<std::string_view> next();

private:
    bool has(size_t count);
    bool holds_at(size_t offset, std::string_view text);
    size_t skip_header();
    size_t find_end(size_t from);

    Read read_;
    std::string bytes_;
    size_t begin_ = 0; ///< Of the current frame in bytes_. All other offsets count from here.
};

} // namespace ungrain
