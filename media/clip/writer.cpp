#include "media/clip/writer.h"

#include <fcntl.h>
#include <poll.h>

#include <cerrno>
#include <stdexcept>

#include <fmt/core.h>

#include "base/file.h"
#include "base/system_error.h"
#include "media/clip/y4m.h"

namespace ungrain {

namespace {

/// Standard output may have been left non-blocking. False, with errno set, if it fails.
bool write_waiting(int fd, std::span<const std::byte> rest)
{
    for (pollfd watched{fd, POLLOUT}; !write_rest(fd, rest); ::poll(&watched, 1, -1))
        if (errno != EAGAIN)
            return false;
    return true;
}

} // namespace

ClipWriter::ClipWriter(const std::string& path, Container container, const ClipFormat& format)
    : name_(path == "-" ? "standard output" : path), opened_here_(path != "-"),
      frame_bytes_(format.layout.bytes())
{
    if (container == Container::Y4m) {
        if (format.layout != Layout::packed(PixelFormat::I420, format.layout.size))
            throw std::logic_error("Y4M holds only packed I420");
        marker_ = kY4mFrameMarker;
        preamble_ = y4m_header(format) + marker_;
    }
    fd_.reset(opened_here_ ? ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
                           : ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    if (!fd_)
        throw SystemError(fmt::format("cannot write {}", name_));
    if (::isatty(fd_.get()))
        throw Error(fmt::format("{} is a terminal; name a file, or pipe the clip to a player", name_));
    widen_pipe(fd_.get());
}

bool ClipWriter::write(std::span<const uint8_t> frame)
{
    if (frame.size() < frame_bytes_)
        throw std::logic_error("the memory is too small for a frame of this clip");
    if (!write_waiting(fd_.get(), std::as_bytes(std::span(preamble_))) ||
        !write_waiting(fd_.get(), std::as_bytes(frame.first(frame_bytes_)))) {
        const int error = errno;
        if (error == EPIPE)
            return false;
        const bool whole = opened_here_ && ::ftruncate(fd_.get(), length_) == 0;
        throw Error(fmt::format("cannot write {}: {}{}", name_, reason(error),
                                whole ? "; it keeps the whole frames so far" : ""));
    }
    length_ += static_cast<int64_t>(preamble_.size() + frame_bytes_);
    preamble_ = marker_;
    return true;
}

} // namespace ungrain
