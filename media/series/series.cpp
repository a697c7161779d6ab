#include "media/series/series.h"

#include <algorithm>
#include <charconv>
#include <set>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system_error.h"
#include "media/recording/side_file.h"

namespace ungrain {
namespace {

constexpr uint64_t kImpliedSegments = 8;
constexpr uint64_t kLargestImpliedSegment = 1 << 30; // Quick to delete, and fits on FAT32.
constexpr uint64_t kLeastFramesKept = 4;

constexpr size_t kMaxDigits = 18; // So that counting on cannot overflow.

const std::string kSide(recording::kSideExtension);

[[noreturn]] void fail_to_create(const std::string& path, int code)
{
    const std::string what = fmt::format("cannot create {}: {}", path, reason(code));
    if (code == ENOSPC || code == EDQUOT)
        throw DiskFull(what + "; free some space");
    throw Error(what + "; choose a folder that exists and that this user may write to");
}

} // namespace

std::optional<uint64_t> SeriesLimits::cut_size() const
{
    if (segment_size || !max_size)
        return segment_size;
    // Segments of a stated length are cut short only where max_size could not be kept otherwise.
    return segment_time ? *max_size / 2 : std::min(*max_size / kImpliedSegments, kLargestImpliedSegment);
}

void SeriesLimits::check(uint64_t frame_bytes) const
{
    if (segment_size && max_size && *segment_size > *max_size / 2)
        throw ConfigError(fmt::format("a segment size of {} is more than half the maximum size of {}, so "
                                      "deleting one segment would leave next to nothing; make it smaller, or "
                                      "leave it out",
                                      print_bytes(*segment_size), print_bytes(*max_size)));
    const auto require = [&](std::string_view what, std::optional<uint64_t> limit, uint64_t frames) {
        const uint64_t unit = frames * frame_bytes < (1 << 20) ? 1 << 10 : 1 << 20;
        if (limit && *limit < frames * frame_bytes)
            throw ConfigError(fmt::format("a {} size of {} is too small for frames of {} bytes; {} or more "
                                          "will do",
                                          what, print_bytes(*limit), frame_bytes,
                                          print_bytes((frames * frame_bytes / unit + 1) * unit)));
    };
    require("maximum", max_size, kLeastFramesKept);
    require("segment", segment_size, kLeastFramesKept / 2);
}

Series::Series(const std::string& path, const SeriesLimits& limits, Kind kind) : limits_(limits), kind_(kind)
{
    const std::filesystem::path first(path);
    if (!first.has_filename())
        throw Error(fmt::format("'{}' is no file's name; name a file, such as out.y4m", path));
    folder_ = first.parent_path();
    stem_ = first.stem();
    extensions_.push_back(first.extension());
    if (kind == Kind::Recording)
        extensions_.push_back(kSide);
}

std::vector<Series::File> Series::begin()
{
    // With a limit, look every time: the user may have moved members away.
    if (next_ == 0 || limits_.max_size)
        scan();
    current_.reset();
    for (;; ++next_) {
        if (std::vector<File> files = create(next_); !files.empty()) {
            current_ = Member{next_++, 0};
            return files;
        }
    }
}

bool Series::wants_cut(uint64_t bytes, double seconds) const
{
    if (!current_ || current_->bytes == 0)
        return false;
    const auto size = limits_.cut_size();
    return (size && current_->bytes + bytes > *size) ||
           (limits_.segment_time && seconds >= *limits_.segment_time);
}

std::vector<UniqueFd> Series::reserve(uint64_t bytes)
{
    if (!current_)
        throw std::logic_error("Series::reserve() before begin()");
    current_->bytes += bytes;
    std::vector<UniqueFd> deleted;
    while (limits_.max_size && !older_.empty() && older_bytes_ + current_->bytes > *limits_.max_size) {
        const Member oldest = older_.front();
        if (owned_bytes(oldest.number)) // Someone may have begun to read it since the scan.
            deleted = remove(oldest.number);
        older_bytes_ -= oldest.bytes;
        older_.pop_front();
    }
    return deleted;
}

std::string Series::oldest(const std::string& extension) const
{
    return path_of(older_.empty() ? current_.value_or(Member{}).number : older_.front().number, extension);
}

void Series::discard()
{
    if (!current_)
        return;
    for (const std::string& extension : extensions_)
        unlink(path_of(current_->number, extension).c_str());
    claims_.drop(path_of(current_->number, extensions_.front()));
    next_ = current_->number;
    current_.reset();
}

std::optional<uint64_t> Series::headroom() const
{
    if (!limits_.max_size)
        return std::nullopt;
    return *limits_.max_size - std::min(*limits_.max_size, older_bytes_ + (current_ ? current_->bytes : 0));
}

std::string Series::path_of(uint64_t number, const std::string& extension) const
{
    return folder_ / (number == 0 ? stem_ + extension : fmt::format("{}-{}{}", stem_, number, extension));
}

/// Empty unless path_of() makes this very name. A side file takes its number for raw frames too, which would
/// otherwise pass for its recording's.
std::optional<uint64_t> Series::number_of(std::string_view name) const
{
    if (!name.starts_with(stem_))
        return std::nullopt;
    name.remove_prefix(stem_.size());
    uint64_t number = 0;
    if (name.starts_with('-') && !name.starts_with("-0")) {
        const auto [end, error] = std::from_chars(name.data() + 1, name.data() + name.size(), number);
        const size_t length = end - name.data();
        if (error != std::errc() || length > kMaxDigits + 1)
            return std::nullopt;
        name.remove_prefix(length);
    }
    const std::string& main = extensions_.front();
    const bool ours = name == main || (name == kSide && main == recording::kFramesExtension);
    return ours ? std::optional(number) : std::nullopt;
}

/// Raw frames and a recording's frames have the same names, and only the side file tells them apart.
bool Series::is_of_our_kind(uint64_t number) const
{
    const std::string side_file = path_of(number, kSide);
    if (kind_ == Kind::Recording)
        return is_side_file(side_file);
    if (extensions_.front() == recording::kFramesExtension)
        return access(side_file.c_str(), F_OK) != 0;
    return extensions_.front() != kSide || !is_side_file(side_file);
}

/// The size of a member, if it is ours to delete. It is not if it is of another kind, or if any of its files
/// is no regular one, has a second name, or is being read or was written by someone who is still at it.
std::optional<uint64_t> Series::owned_bytes(uint64_t number)
{
    std::optional<uint64_t> bytes;
    for (const std::string& extension : extensions_) {
        const std::string path = path_of(number, extension);
        struct stat status {};
        if (lstat(path.c_str(), &status) != 0)
            continue;
        if (!S_ISREG(status.st_mode) || status.st_nlink > 1 || claims_.taken(path))
            return std::nullopt;
        // Our writer still has the last member open while it begins the next.
        if (!(current_ && current_->number == number) && is_locked(path))
            return std::nullopt;
        bytes = bytes.value_or(0) + status.st_size;
    }
    return bytes && is_of_our_kind(number) ? bytes : std::nullopt;
}

void Series::scan()
{
    namespace fs = std::filesystem;
    std::set<uint64_t> numbers;
    std::error_code error;
    for (fs::directory_iterator entry(folder_.empty() ? "." : folder_, error), end; !error && entry != end;
         entry.increment(error)) {
        const auto number = number_of(entry->path().filename().native());
        if (!number)
            continue;
        next_ = std::max(next_, *number + 1);
        if (limits_.max_size)
            numbers.insert(*number);
    }
    // A folder that can be written but not listed will do, as long as nothing is to be deleted.
    if (error && limits_.max_size)
        fail_to_create(path_of(next_, extensions_.front()), error.value());

    older_.clear();
    older_bytes_ = 0;
    for (const uint64_t number : numbers)
        if (const auto bytes = owned_bytes(number)) {
            older_.push_back({number, *bytes});
            older_bytes_ += *bytes;
        }
}

/// Empty if the number is taken.
std::vector<Series::File> Series::create(uint64_t number)
{
    std::vector<File> files;
    for (const std::string& extension : extensions_) {
        std::string path = path_of(number, extension);
        UniqueFd fd(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (!fd) {
            const int code = errno;
            for (const File& file : files)
                unlink(file.path.c_str());
            if (code != EEXIST)
                fail_to_create(path, code);
            return {};
        }
        flock(fd.get(), LOCK_EX | LOCK_NB); // For is_locked(), where the file system has locks.
        files.push_back({std::move(path), std::move(fd)});
    }
    claims_.add(files.front().path);
    return files;
}

std::vector<UniqueFd> Series::remove(uint64_t number)
{
    claims_.drop(path_of(number, extensions_.front()));
    std::vector<UniqueFd> held;
    for (const std::string& extension : extensions_) {
        const std::string path = path_of(number, extension);
        held.emplace_back(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
        if (unlink(path.c_str()) == 0)
            continue;
        if (const int code = errno; code != ENOENT)
            throw Error(fmt::format("cannot delete {} to keep within the maximum size: {}; move it away",
                                    path, reason(code)));
    }
    return held;
}

} // namespace ungrain
