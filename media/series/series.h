#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/unique_fd.h"
#include "base/units.h"
#include "media/series/claims.h"
#include "media/series/series_limits.h"

namespace ungrain {

/// A file could not be made, for a reason that may pass.
class DiskFull : public Error {
public:
    using Error::Error;
};

/// Numbered files that are never overwritten: out.y4m, out-1.y4m, out-2.y4m and so on. A higher number is
/// always newer. owned_bytes() alone decides which of them count towards max_size and may be deleted. One
/// thread uses it at a time, and does this for each frame:
///
///     if (!open || series.wants_cut(bytes, seconds))
///         files = series.begin();
///     series.reserve(bytes);
///     write(...);
class Series {
public:
    /// A member is one file, or a recording's frames and its side file.
    enum class Kind { Plain, Recording };

    struct File {
        std::string path;
        UniqueFd fd; ///< Empty, and open for writing.
    };

    /// `path` names the first member, or its frames. Touches no file.
    Series(const std::string& path, const SeriesLimits& limits, Kind kind = Kind::Plain);

    /// Creates the next member, past every number that exists: its main file, then any side file. If it
    /// throws, it has left none of them. Only this reads the folder.
    std::vector<File> begin();
    /// Whether a frame of `bytes`, taken `seconds` after the member's first, belongs in a new member.
    bool wants_cut(uint64_t bytes, double seconds) const;
    /// Counts bytes that are about to be written to any file of the current member, and deletes the oldest
    /// members until they fit within max_size. Throws if one cannot be deleted.
    /// Returns the last member deleted. Dropping that frees its blocks, which can take a second a GiB, so a
    /// caller in a hurry leaves it to another thread.
    std::vector<UniqueFd> reserve(uint64_t bytes);
    /// Deletes the current member, for want of a frame in it, and frees its number.
    void discard();
    /// Gives up the claims on what it has written, which would keep the disk from being unmounted.
    void release() { claims_ = {}; }

    /// With max_size, that file of the oldest member left.
    std::string oldest(const std::string& extension) const;
    /// How much more disk space the series may come to take. Empty without max_size.
    std::optional<uint64_t> headroom() const;

private:
    struct Member {
        uint64_t number;
        uint64_t bytes;
    };

    std::string path_of(uint64_t number, const std::string& extension) const;
    std::optional<uint64_t> number_of(std::string_view name) const;
    bool is_of_our_kind(uint64_t number) const;
    std::optional<uint64_t> owned_bytes(uint64_t number);
    void scan();
    std::vector<File> create(uint64_t number);
    std::vector<UniqueFd> remove(uint64_t number);

    std::filesystem::path folder_;
    std::string stem_;
    std::vector<std::string> extensions_;
    SeriesLimits limits_;
    Kind kind_;
    FileClaims claims_; ///< On the members that this has made.

    uint64_t next_ = 0;
    std::optional<Member> current_;
    std::deque<Member> older_; ///< Oldest first. Empty without max_size.
    uint64_t older_bytes_ = 0;
};

} // namespace ungrain
