#include "media/recording/writer.h"

#include <cerrno>

#include <fmt/core.h>

#include "base/file.h"
#include "base/system_error.h"

namespace ungrain::recording {
namespace {

/// Room for the end line, which is counted when its segment begins.
constexpr uint64_t kEndBytes = 512;

std::string frames_file_for(std::string_view name)
{
    for (const std::string_view extension : {kSideExtension, kFramesExtension})
        if (name.ends_with(extension)) {
            name.remove_suffix(extension.size());
            break;
        }
    const std::filesystem::path file = std::filesystem::path(name).filename();
    if (file.empty() || file == "." || file == ".." || name == "-")
        throw UsageError(fmt::format("'{}' is no name for a recording's two files; give one, as night or "
                                     "clips/night",
                                     name));
    return std::string(name).append(kFramesExtension);
}

} // namespace

Writer::Writer(const std::string& name, const SeriesLimits& limits)
    : limits_(limits), series_(frames_file_for(name), limits, Series::Kind::Recording),
      files_(series_.begin()), first_path_(path()),
      renamed_(std::filesystem::path(frames_path()) != frames_file_for(name))
{
}

Writer::~Writer()
{
    if (lengths_[kFrames] == 0)
        series_.discard();
}

void Writer::write(const Header& header)
{
    limits_.check(header.format.layout.bytes());
    header_ = header;
    append_line(pending_, header_);
}

void Writer::write(const ChainState& chain)
{
    chain_line_.clear();
    append_line(chain_line_, chain);
    pending_ += chain_line_;
}

void Writer::write(const FrameInfo& info, std::span<const uint8_t> frame)
{
    line_.clear();
    append_line(line_, info);
    // A source that restarts may set its clock back.
    if (frames_ > 0 && info.timestamp_ns > last_timestamp_)
        segment_ns_ += info.timestamp_ns - last_timestamp_;
    last_timestamp_ = info.timestamp_ns;
    if (series_.wants_cut(pending_.size() + line_.size() + frame.size(),
                          static_cast<double>(segment_ns_) / 1e9))
        cut();

    pending_ += line_;
    series_.reserve(pending_.size() + frame.size() + (lengths_[kFrames] == 0 ? kEndBytes : 0));
    append(pending_, frame);
    pending_.clear();
    ++frames_;
}

void Writer::cut()
{
    std::vector<Series::File> next = series_.begin();
    std::string end;
    append_line(end, End{"segment full", std::filesystem::path(next[kSide].path).filename()});
    try {
        append(end);
    } catch (const Error&) {
        series_.discard();
        throw;
    }
    files_ = std::move(next);
    lengths_ = {};
    segment_ns_ = 0;

    ++header_.segment;
    std::string start;
    append_line(start, header_);
    if (!pending_.ends_with(chain_line_))
        start += chain_line_;
    pending_.insert(0, start);
}

void Writer::finish(const std::string& reason)
{
    if (lengths_[kFrames] == 0)
        return;
    append_line(pending_, End{reason});
    append(pending_);
    for (const Series::File& file : files_)
        if (::fdatasync(file.fd.get()) != 0 && errno != EINVAL)
            throw SystemError(fmt::format("cannot write {}", file.path));
}

/// The lines go first, so that a frame is never without its own when the process is killed.
void Writer::append(std::string_view lines, std::span<const uint8_t> frame)
{
    const auto put = [this](size_t index, std::span<const std::byte> bytes) {
        const int fd = files_[index].fd.get();
        return ::lseek(fd, lengths_[index], SEEK_SET) >= 0 && write_all(fd, bytes);
    };
    for (const auto& [index, bytes] :
         {std::pair{kSide, std::as_bytes(std::span(lines))}, {kFrames, std::as_bytes(frame)}}) {
        if (put(index, bytes))
            continue;
        const int error = errno;
        const bool whole = ::ftruncate(files_[kFrames].fd.get(), lengths_[kFrames]) == 0 &&
                           ::ftruncate(files_[kSide].fd.get(), lengths_[kSide]) == 0;
        std::string end;
        append_line(end, End{reason(error)});
        // This may fail too. A reader copes with a part of it.
        put(kSide, std::as_bytes(std::span(end)));
        throw Error(fmt::format("cannot write {}: {}{}", files_[index].path, reason(error),
                                whole && frames_ > 0 ? "; the recording keeps the whole frames so far" : ""));
    }
    lengths_[kSide] += std::ssize(lines);
    lengths_[kFrames] += std::ssize(frame);
}

} // namespace ungrain::recording
