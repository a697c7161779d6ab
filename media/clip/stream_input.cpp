#include <algorithm>
#include <cerrno>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/system_error.h"
#include "media/clip/input.h"
#include "media/clip/names.h"
#include "media/clip/y4m.h"
#include "media/jpeg/stream.h"

namespace ungrain {
namespace {

/// False if `stop` became readable.
bool wait_for_input(int fd, int stop)
{
    pollfd watched[] = {{fd, POLLIN}, {stop, POLLIN}};
    while (::poll(watched, 2, -1) < 0)
        if (errno != EINTR)
            throw SystemError("cannot wait for input");
    return watched[1].revents == 0;
}

class StreamInput : public ClipInput {
public:
    StreamInput(const std::string& path, const ClipOptions& stated, int stop);

    bool read(std::span<uint8_t> frame) override;
    bool skip() override;
    void rewind() override;
    std::optional<uint64_t> frame_count() const override;
    bool can_rewind() const override { return length_.has_value(); }
    const MjpegStream* mjpeg() const override { return mjpeg_ ? &*mjpeg_ : nullptr; }
    std::vector<std::string> files() const override { return {fmt::format("/proc/self/fd/{}", fd_.get())}; }
    bool reads_from(const struct stat& file) const override;

private:
    void begin_y4m();
    void begin_mjpeg();
    void begin_raw_file();
    void begin_raw_pipe();
    size_t read_some(char* to, size_t size);
    size_t read_bytes(void* to, size_t size);
    bool read_line(std::string& line);
    bool read_marker();

    UniqueFd fd_;
    struct stat status_ {};
    int stop_;
    std::optional<int64_t> length_; ///< Of a regular file.
    int64_t first_frame_ = 0;       ///< Its offset in the file.
    std::string line_;              ///< At first, the bytes that were read to tell the clip's kind.
    std::string peeked_;            ///< Taken from a pipe, and still to be read.
    std::optional<MjpegStream> mjpeg_;
};

StreamInput::StreamInput(const std::string& path, const ClipOptions& stated, int stop)
    : ClipInput(path == "-" ? "standard input" : path, stated),
      fd_(path == "-" ? UniqueFd(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) : open_to_read(path)), stop_(stop)
{
    if (!fd_ || ::fstat(fd_.get(), &status_) < 0)
        throw SystemError(fmt::format("cannot open {}", name));
    if (::isatty(fd_.get()))
        throw Error(fmt::format("{} is a terminal; name a clip, or pipe one in", name));
    if (S_ISREG(status_.st_mode)) {
        length_ = status_.st_size;
        ::flock(fd_.get(), LOCK_SH | LOCK_NB); // No Series deletes it then, whatever it is called there.
    } else {
        widen_pipe(fd_.get());
    }
    const bool named_raw = format_named_by(path) || raw_format_of(path);
    if (named_raw && !length_)
        require_size(); // Rather than wait for a writer first.

    line_.resize(kY4mMagic.size());
    line_.resize(read_bytes(line_.data(), line_.size()));
    if (line_ == kY4mMagic) {
        begin_y4m();
        return;
    }
    if (line_.empty() && !stated.size)
        throw Error(fmt::format("{} is empty; check the program that was to write it", name));
    constexpr std::string_view kConversion = "\n  ffmpeg -i INPUT -pix_fmt yuv420p converted.y4m";
    const std::string_view kind = compressed_format(line_, named_raw);
    // These signs are weaker: a stream may be joined in mid-frame, and raw pixels may have any values.
    const bool hinted =
        has_extension(path, ".mjpeg") || has_extension(path, ".mjpg") || line_.starts_with(kJpegStart);
    if (kind == "JPEG" || (kind.empty() && (stated.mjpeg || (hinted && !named_raw && !stated.size)))) {
        begin_mjpeg();
        return;
    }
    if (!kind.empty())
        throw Error(
            fmt::format("{} is compressed as {}, so it is neither a Y4M clip nor raw frames; convert it:{}",
                        name, kind, kConversion));
    if (!(named_raw || stated.states_layout()) || (has_extension(path, ".y4m") && !stated.format))
        throw Error(
            fmt::format("{} is not a Y4M clip. Raw frames need {} and {}, and MJPEG the format mjpeg; "
                        "convert other video:{}",
                        name, stated.spell("size"), stated.spell("format"), kConversion));
    describe_raw(path);
    if (length_)
        begin_raw_file();
    else
        begin_raw_pipe();
}

void StreamInput::begin_y4m()
{
    if (!read_line(line_))
        throw Error(fmt::format("{} ends within its Y4M header; check the program that wrote it", name));
    format = parse_y4m_header(line_, name);
    if (is_interlaced_y4m(line_))
        warnings.push_back(
            fmt::format("{} is interlaced, but is filtered and written as progressive, which mixes "
                        "its fields. Deinterlace it first:\n"
                        "  ffmpeg -i INPUT -vf bwdif progressive.y4m",
                        name));
    first_frame_ = ::lseek(fd_.get(), 0, SEEK_CUR);
}

void StreamInput::begin_mjpeg()
{
    first_frame_ = ::lseek(fd_.get(), 0, SEEK_CUR) - std::ssize(line_);
    mjpeg_.emplace(name, std::bind_front(&StreamInput::read_some, this), line_);
    format = {.layout = mjpeg_->decoder().layout(), .color = kJpegColor, .rate = kRawRate};
}

void StreamInput::begin_raw_file()
{
    first_frame_ = ::lseek(fd_.get(), -static_cast<off_t>(line_.size()), SEEK_CUR);
    const auto fill = [&](uint64_t at, std::span<uint8_t> to) {
        read_at(fd_.get(), first_frame_ + at, to, name);
    };
    const auto length = static_cast<uint64_t>(std::max<int64_t>(*length_ - first_frame_, 0));
    const RawBytes bytes{RawBytes::Holds::Frames, length, fill};
    settle_chroma_rows(bytes, name);
    check_raw(bytes, name);
}

/// A pipe's layout is checked at its first frame, but the size of a frame has to be known before that.
void StreamInput::begin_raw_pipe()
{
    std::vector<uint8_t> start(line_.begin(), line_.end());
    if (may_pad_luma_alone()) {
        const size_t row = format.layout.luma_stride;
        const size_t wanted = 2 * (format.layout.bytes() + row);
        for (size_t count = 1; count > 0 && start.size() < wanted;) {
            const size_t had = start.size();
            start.resize(std::min(had + row, wanted));
            count = read_bytes(&start[had], start.size() - had);
            start.resize(had + count);
        }
        const auto holds = start.size() < wanted ? RawBytes::Holds::Frames : RawBytes::Holds::Beginning;
        settle_chroma_rows(RawBytes::in_memory(holds, start), name);
    }
    peeked_.assign(start.begin(), start.end());
}

/// Returns 0 only at the end.
size_t StreamInput::read_some(char* to, size_t size)
{
    while (length_ || wait_for_input(fd_.get(), stop_)) {
        if (const ssize_t count = ::read(fd_.get(), to, size); count >= 0)
            return count;
        if (errno != EINTR && errno != EAGAIN)
            throw SystemError(fmt::format("cannot read {}", name));
    }
    return 0;
}

/// Returns less than `size` only at the end.
size_t StreamInput::read_bytes(void* to, size_t size)
{
    size_t done = peeked_.copy(static_cast<char*>(to), size);
    peeked_.erase(0, done);
    for (size_t count = 1; done < size && count > 0; done += count)
        count = read_some(static_cast<char*>(to) + done, size - done);
    return done;
}

/// Appends the rest of a line, a byte at a time so that no pixel passes through a buffer of ours.
bool StreamInput::read_line(std::string& line)
{
    for (char c = 0; read_bytes(&c, 1) == 1;) {
        line += c;
        if (c == '\n')
            return true;
        if (line.size() > kY4mMaxLine)
            throw Error(
                fmt::format("{} is damaged: a Y4M header runs on for over {} bytes", name, kY4mMaxLine));
    }
    return false;
}

bool StreamInput::read_marker()
{
    line_.resize(kY4mFrameMarker.size());
    line_.resize(read_bytes(line_.data(), line_.size()));
    if (line_ == kY4mFrameMarker)
        return true;
    if (line_.size() == kY4mFrameMarker.size()) {
        if (line_ != "FRAME ")
            throw Error(fmt::format("{} is damaged, or its header has the wrong size: no FRAME mark follows "
                                    "the first {} frames",
                                    name, frames_read));
        if (read_line(line_))
            return true;
    }
    leftover += line_.size();
    return false;
}

bool StreamInput::read(std::span<uint8_t> frame)
{
    if (mjpeg_) {
        const bool found = mjpeg_->advance();
        if (found)
            mjpeg_->decoder().copy_to(frame);
        return found;
    }
    if (!raw && !read_marker())
        return false;
    if (const size_t count = read_bytes(frame.data(), frame.size()); count < frame.size()) {
        leftover += count + (raw ? 0 : line_.size());
        return false;
    }
    if (raw && !length_ && frames_read == 0)
        check_raw(RawBytes::in_memory(RawBytes::Holds::Beginning, frame), name);
    return true;
}

bool StreamInput::skip()
{
    if (mjpeg_)
        return mjpeg_->advance();
    return (raw || read_marker()) &&
           ::lseek(fd_.get(), static_cast<off_t>(format.layout.bytes()), SEEK_CUR) <= length_.value();
}

void StreamInput::rewind()
{
    if (!length_ || ::lseek(fd_.get(), first_frame_, SEEK_SET) < 0)
        throw Error(fmt::format("cannot go back to the start of {}; only a regular file can loop", name));
    if (mjpeg_)
        mjpeg_->restart();
}

std::optional<uint64_t> StreamInput::frame_count() const
{
    if (!length_)
        return std::nullopt;
    if (mjpeg_)
        return mjpeg_->count_frames([this, at = first_frame_](char* to, size_t size) mutable {
            size = static_cast<size_t>(std::clamp<int64_t>(*length_ - at, 0, static_cast<int64_t>(size)));
            read_at(fd_.get(), at, {reinterpret_cast<uint8_t*>(to), size}, name);
            at += static_cast<int64_t>(size);
            return size;
        });
    return (*length_ - first_frame_) / (format.layout.bytes() + (raw ? 0 : kY4mFrameMarker.size()));
}

bool StreamInput::reads_from(const struct stat& file) const
{
    // A socket or a device can serve both ways at once.
    return status_.st_dev == file.st_dev && status_.st_ino == file.st_ino && !S_ISSOCK(file.st_mode) &&
           !S_ISCHR(file.st_mode);
}

} // namespace

std::unique_ptr<ClipInput> open_stream(const std::string& path, const ClipOptions& options, int stop)
{
    return std::make_unique<StreamInput>(path, options, stop);
}

} // namespace ungrain
