#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace ungrain {

struct FileText {
    std::string text;
    int error = 0; ///< An errno, or EFBIG if the file is longer than the limit.
};

FileText read_whole_file(const std::string& path, size_t limit);

/// Writes `rest`, and removes from it what has been written. False, with errno set, if some is left: after
/// EAGAIN, wait for room and call it again. With `send_flags`, `fd` must be a socket.
[[nodiscard]] bool write_rest(int fd, std::span<const std::byte>& rest, int send_flags = 0);

/// Writes all of `bytes` to a blocking descriptor. False, with errno set, if it cannot.
[[nodiscard]] bool write_all(int fd, std::span<const std::byte> bytes);
[[nodiscard]] inline bool write_all(int fd, std::string_view text)
{
    return write_all(fd, std::as_bytes(std::span(text)));
}

/// Replaces a file's content in one step, or makes the file. A link stays a link, and a file keeps its mode
/// and, where allowed, its owner. After an Error, which ends with `cure`, the old content is whole.
void save_atomically(const std::string& path, std::string_view text,
                     std::string_view cure = "name another file");

/// Lets a pipe hold 1 MiB, since at the usual 64 KiB its two ends take turns 50 times a 1080p frame.
/// Other descriptors, and pipes beyond the user's quota, stay as they are.
void widen_pipe(int fd);

/// Call this first in main(). A standard stream that the caller closed would pass its number to the next
/// descriptor, which would then be read as a clip or get the log. This leaves one there that fails when used.
void reserve_standard_streams();

} // namespace ungrain
