#include "daemon/sinks/output_file.h"

#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include "daemon/system_error.h"
#include "isp/clip/pipe.h"

namespace ungrain {
namespace {

using Kind = OutputFile::Kind;

Kind kind_of(const std::string& path)
{
    if (path == "-") {
        if (isatty(STDOUT_FILENO))
            throw Error("standard output is a terminal; pipe it into a player, or give the sink a path");
        return Kind::StandardOutput;
    }
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode))
        return Kind::Regular;
    if (S_ISDIR(status.st_mode))
        throw Error(fmt::format("{} is a folder; name a file in it, such as out.y4m", path));
    return S_ISFIFO(status.st_mode) ? Kind::Fifo : Kind::Device;
}

std::string numbered(std::filesystem::path path, int number)
{
    return path.replace_filename(
        fmt::format("{}-{}{}", path.stem().string(), number, path.extension().string()));
}

} // namespace

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), name_(path_ == "-" ? "standard output" : path_), kind_(kind_of(path_))
{
    open();
}

bool OutputFile::open()
{
    length_ = 0;
    if (kind_ == Kind::Regular) {
        create();
        return true;
    }
    // Standard output stays blocking, because other processes share its flags.
    fd_.reset(kind_ == Kind::StandardOutput
                  ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                  : ::open(path_.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (!fd_ && kind_ == Kind::Fifo && errno == ENXIO)
        return false;
    if (!fd_)
        throw SystemError("cannot open " + name_);
    widen_pipe(fd_.get());
    return true;
}

void OutputFile::create()
{
    name_ = path_;
    for (int number = 1;; ++number) {
        fd_.reset(::open(name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (fd_)
            return;
        if (const int code = errno; code != EEXIST)
            throw Error(fmt::format("cannot create {}: {}; choose a folder that exists and that this user "
                                    "may write to (/var/lib/ungrain for the service)",
                                    name_, std::generic_category().message(code)));
        name_ = numbered(path_, number);
    }
}

void OutputFile::close()
{
    // Otherwise a service that restarts again and again would litter the folder.
    if (fd_ && kind_ == Kind::Regular && length_ == 0)
        unlink(name_.c_str());
    fd_.reset();
}

bool OutputFile::write(std::string_view prefix, std::span<const uint8_t> frame, const std::stop_token& stop)
{
    try {
        if (!write_all(prefix.data(), prefix.size(), stop) || !write_all(frame.data(), frame.size(), stop))
            return false;
    } catch (const Error& error) {
        if (kind_ == Kind::Regular && ftruncate(fd_.get(), length_) != 0)
            throw Error(fmt::format("{}, and its last frame is incomplete", error.what()));
        throw;
    }
    length_ += static_cast<int64_t>(prefix.size() + frame.size());
    return true;
}

bool OutputFile::write_all(const void* data, size_t size, const std::stop_token& stop)
{
    constexpr int kStopCheckMs = 50;
    for (size_t done = 0; done < size;) {
        const ssize_t count = ::write(fd_.get(), static_cast<const char*>(data) + done, size - done);
        const int code = errno;
        if (count >= 0) {
            done += count;
        } else if (code == EAGAIN && !stop.stop_requested()) {
            pollfd room{fd_.get(), POLLOUT};
            poll(&room, 1, kStopCheckMs);
        } else if (code == EAGAIN || code == EPIPE) {
            return false;
        } else if (code != EINTR) {
            throw SystemError("cannot write to " + name_, code);
        }
    }
    return true;
}

} // namespace ungrain
