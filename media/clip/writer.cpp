#include "media/clip/writer.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>

#include <fmt/core.h>

#include "base/pipe.h"
#include "base/system_error.h"
#include "media/clip/y4m.h"

namespace ungrain {

namespace {

/// Returns 0 or an errno. Unlike write_all() it waits, since standard output may have been left non-blocking.
int write_parts(int fd, std::span<iovec> parts)
{
    while (parts.back().iov_len > 0) {
        const ssize_t count = ::writev(fd, parts.data(), static_cast<int>(parts.size()));
        if (count < 0 && errno == EAGAIN) {
            pollfd watched{fd, POLLOUT};
            ::poll(&watched, 1, -1);
        } else if (count < 0 && errno != EINTR) {
            return errno;
        }
        size_t written = std::max<ssize_t>(count, 0);
        for (iovec& part : parts) {
            const size_t share = std::min(written, part.iov_len);
            part = {static_cast<char*>(part.iov_base) + share, part.iov_len - share};
            written -= share;
        }
    }
    return 0;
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
    iovec parts[] = {{preamble_.data(), preamble_.size()},
                     {const_cast<uint8_t*>(frame.data()), frame_bytes_}};
    const int error = write_parts(fd_.get(), parts);
    if (error == EPIPE)
        return false;
    if (error != 0) {
        const bool whole = opened_here_ && ::ftruncate(fd_.get(), length_) == 0;
        throw Error(fmt::format("cannot write {}: {}{}", name_, reason(error),
                                whole ? "; it keeps the whole frames so far" : ""));
    }
    length_ += static_cast<int64_t>(preamble_.size() + frame_bytes_);
    preamble_ = marker_;
    return true;
}

} // namespace ungrain
