#include "daemon/sinks/output_file.h"

#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system_error.h"
#include "daemon/log.h"

namespace ungrain {
namespace {

constexpr uint64_t kMiB = 1 << 20;
// With less room, each few blocks that another program frees would become one more tiny file.
constexpr uint64_t kRoomBytes = 64 * kMiB;
constexpr uint64_t kRoomFrames = 4;

/// For a stalled reader of a FIFO, while another waits.
constexpr std::chrono::seconds kPatience{2};

OutputFile::Kind kind_of(const std::string& path)
{
    using Kind = OutputFile::Kind;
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

struct Space {
    uint64_t available;
    uint64_t total;
};

std::optional<Space> space_in(const std::string& folder)
{
    struct statvfs status {};
    if (statvfs(folder.c_str(), &status) != 0 || status.f_blocks == 0)
        return std::nullopt;
    const uint64_t block = status.f_frsize;
    return Space{status.f_bavail * block, status.f_blocks * block};
}

} // namespace

OutputFile::OutputFile(const std::string& path, const SeriesLimits& limits, bool live)
    : kind_(kind_of(path)), name_(path == "-" ? "standard output" : path), live_(live), current_name_(name_),
      fifo_(path)
{
    if (kind_ == Kind::Regular) {
        series_.emplace(path, limits);
        folder_ = std::filesystem::path(path).remove_filename() / ".";
    } else if (limits.any()) {
        throw ConfigError(fmt::format("{} is not a regular file, so it cannot be cut into segments; remove "
                                      "segment_time, segment_size and max_size from that sink",
                                      name_));
    }
}

void OutputFile::try_out()
{
    try {
        open();
    } catch (const DiskFull&) {
        throw;
    } catch (const Error& error) {
        const char* folders = " (/var/lib/ungrain for the service, /var/lib/ungrain/NAME for ungrain@NAME)";
        throw Error(fmt::format("{}{}", error.what(), series_ ? folders : ""));
    }
    if (!series_)
        return;
    // The real file comes with the first frame, so that a crash or a power cut before it leaves no empty one.
    abandon();
    used_ = false;
    const auto space = space_in(folder_);
    if (const auto headroom = series_->headroom(); space && headroom && *headroom > space->available)
        log::warning("the disk of {} will be full before max_size is reached; lower that by {} MiB or more",
                     name_, (*headroom - space->available) / kMiB + 1);
}

/// A path that was missing at the start may turn out to be a FIFO or a device.
void OutputFile::look_again()
{
    std::error_code ignored;
    if (series_ && !used_ && std::filesystem::is_other(name_, ignored)) {
        kind_ = kind_of(name_);
        series_.reset();
    }
}

void OutputFile::note_earlier_files()
{
    if (!used_)
        first_ = current_name_;
    earlier_ = series_->oldest(std::filesystem::path(name_).extension());
    // Numbers have no leading zeros, so the shorter name has the lower one.
    if (std::pair(earlier_.size(), earlier_) >= std::pair(first_.size(), first_))
        earlier_.clear();
}

bool OutputFile::open()
{
    length_ = 0;
    look_again();
    if (series_) {
        Series::File file = std::move(series_->begin().front());
        current_name_ = std::move(file.path);
        fd_ = std::move(file.fd);
        note_earlier_files();
    } else if (kind_ == Kind::Fifo) {
        fd_ = fifo_.accept();
    } else {
        // Standard output stays blocking, because other processes share its flags.
        fd_.reset(kind_ == Kind::StandardOutput
                      ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                      : ::open(name_.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
        if (!fd_)
            throw SystemError("cannot open " + name_, errno,
                              "correct the sink's path, or that file's permissions");
        widen_pipe(fd_.get());
    }
    used_ = used_ || is_open();
    return is_open();
}

void OutputFile::close()
{
    if (fd_ && series_) {
        if (live_)
            write_back_.finish(fd_.get());
        if (length_ == 0)
            series_->discard();
    }
    fd_.reset();
}

void OutputFile::hang_up()
{
    if (kind_ == Kind::Fifo)
        fifo_.dismiss(fd_);
    close();
}

void OutputFile::abandon()
{
    close();
    if (series_)
        series_->release();
}

bool OutputFile::has_backlog() const
{
    struct stat status {};
    pollfd deserted{fd_.get(), 0};
    int unread = 0;
    return fstat(fd_.get(), &status) == 0 && S_ISFIFO(status.st_mode) && poll(&deserted, 1, 0) == 0 &&
           ioctl(fd_.get(), FIONREAD, &unread) == 0 && unread > 0;
}

bool OutputFile::evict_reader(Clock::time_point stalled_since)
{
    // This asks every time, since a waiting reader's open() returns only then.
    if (kind_ != Kind::Fifo || !fd_ || !fifo_.has_next() || Clock::now() - stalled_since < kPatience)
        return false;
    hang_up();
    return true;
}

bool OutputFile::idle(const Doorbell& bell, int timeout_ms) const
{
    return !(bell.wait(timeout_ms, {kind_ == Kind::Fifo ? fd_.get() : -1, 0}) & POLLERR);
}

bool OutputFile::was_deleted() const
{
    struct stat status {};
    return series_ && fstat(fd_.get(), &status) == 0 && status.st_nlink == 0;
}

bool OutputFile::has_room(uint64_t frame_bytes)
{
    look_again();
    if (series_ && access(folder_.c_str(), W_OK) != 0)
        return false;
    const auto space = series_ ? space_in(folder_) : std::nullopt;
    if (!space)
        return true;
    const uint64_t wanted = std::max(kRoomFrames * frame_bytes, std::min(kRoomBytes, space->total / 10));
    return space->available >= std::min(wanted, series_->headroom().value_or(wanted));
}

bool OutputFile::write(std::string_view prefix, std::span<const uint8_t> frame, const std::stop_token& stop)
{
    const size_t bytes = prefix.size() + frame.size();
    const int64_t length = length_ + static_cast<int64_t>(bytes);
    if (auto deleted = series_ ? series_->reserve(bytes) : std::vector<UniqueFd>(); !deleted.empty()) {
        if (!earlier_.empty() && !std::exchange(warned_of_deleting_, true))
            log::warning("deleting files from before this run, from {} on, to stay within max_size",
                         earlier_);
        reaper_ = std::jthread([files = std::move(deleted)]() mutable { files.clear(); });
    }
    if (kind_ == Kind::Fifo)
        fifo_.has_next(); // Lets its open() return.
    if (!write_bytes(std::as_bytes(std::span(prefix)), stop) || !write_bytes(std::as_bytes(frame), stop))
        return false;
    if (const int code = series_ && live_ ? write_back_.advance(fd_.get(), length) : 0)
        fail_to_write(code);
    length_ = length;
    return true;
}

void OutputFile::rewrite(uint64_t offset, std::span<const uint8_t> bytes)
{
    const ssize_t written = pwrite(fd_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written != std::ssize(bytes))
        fail_to_write(written < 0 ? errno : ENOSPC);
}

bool OutputFile::write_bytes(std::span<const std::byte> rest, const std::stop_token& stop)
{
    constexpr int kStopCheckMs = 50;
    auto progress = Clock::now();
    for (size_t left = rest.size(); !write_rest(fd_.get(), rest); left = rest.size()) {
        const int code = errno;
        if (rest.size() < left)
            progress = Clock::now();
        if (code == EAGAIN && !stop.stop_requested() && !evict_reader(progress)) {
            pollfd room{fd_.get(), POLLOUT};
            poll(&room, 1, kStopCheckMs);
        } else if (code == EAGAIN || code == EPIPE) {
            return false;
        } else if ((code == ENOSPC || code == EDQUOT) && reaper_.joinable()) {
            reaper_.join();
        } else {
            fail_to_write(code);
        }
    }
    return true;
}

void OutputFile::fail_to_write(int code) const
{
    std::string text = SystemError("cannot write to " + current_name_, code).what();
    if (series_ && ftruncate(fd_.get(), length_) != 0)
        text += ", and its last frame is incomplete";
    if (series_ && (code == ENOSPC || code == EDQUOT))
        text += " (free some space, and set a max_size that fits)";
    if (series_ && code == EFBIG)
        text += " (set a segment_size that the file system allows)";
    throw Error(text);
}

} // namespace ungrain
