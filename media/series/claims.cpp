#include "media/series/claims.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.h"
#include "media/recording/side_file.h"

namespace ungrain {
namespace {

namespace fs = std::filesystem;

static_assert(sizeof(off_t) == 8, "build with _FILE_OFFSET_BITS=64");

/// The name's last number, below a hash of the rest. The kernel merges adjacent locks, so a long run of
/// numbered files costs it one.
off_t offset_of(const fs::path& path)
{
    constexpr const char* kDigits = "0123456789";
    std::string stem = path.stem();
    const size_t end = stem.find_last_of(kDigits) + 1;
    const size_t start = end == 0 ? 0 : stem.find_last_not_of(kDigits, end - 1) + 1;
    uint32_t number = 0;
    for (size_t i = start; i < end; ++i)
        number = 10 * number + (stem[i] - '0');

    uint32_t hash = 2166136261U; // FNV-1a, which is the same in every program.
    for (const unsigned char c :
         stem.replace(start, end - start, end - start, '/') + path.extension().native())
        hash = (hash ^ c) * 16777619U;
    return static_cast<off_t>(uint64_t{hash >> 2} << 32 | number);
}

bool is_same_folder(const UniqueFd& fd, const fs::path& path)
{
    struct stat held {};
    struct stat named {};
    return fd && fstat(fd.get(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

UniqueFd open_member(const std::string& path)
{
    return UniqueFd(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
}

} // namespace

bool is_locked(const std::string& path)
{
    const UniqueFd fd = open_member(path);
    // NFS gives no exclusive lock to a reader, so there the shared one has to tell.
    return fd && std::ranges::any_of(std::array{LOCK_SH, LOCK_EX}, [&](int mode) {
               return flock(fd.get(), mode | LOCK_NB) != 0 && errno == EWOULDBLOCK;
           });
}

/// A recorder that is killed before its first frame leaves an empty one.
bool is_side_file(const std::string& path)
{
    constexpr std::string_view kStart = R"({"type":"recording")";
    std::array<char, kStart.size()> start{};
    const ssize_t count = read(open_member(path).get(), start.data(), start.size());
    return count >= 0 && kStart.starts_with(std::string_view(start.data(), count));
}

void refuse_to_replace(const fs::path& path)
{
    std::error_code ignored;
    const fs::path real = fs::weakly_canonical(path, ignored);
    if (fs::is_regular_file(real, ignored) && (FileClaims().taken(real) || is_locked(real)))
        throw UsageError(fmt::format("{} is in use: a running program reads it or has written it; choose "
                                     "another name, or stop that program",
                                     path.native()));
    for (fs::path name : {path, real})
        if ((name.extension() == recording::kFramesExtension ||
             name.extension() == recording::kSideExtension) &&
            is_side_file(fs::canonical(name.replace_extension(recording::kSideExtension), ignored)))
            throw UsageError(fmt::format("{} belongs to the recording {}; choose another name, or delete "
                                         "both of its files",
                                         path.native(), name.native()));
}

void FileClaims::add(const fs::path& path)
{
    std::error_code error;
    if (const fs::path real = fs::canonical(path, error); !error)
        lock(real, F_OFD_SETLK, F_RDLCK);
}

void FileClaims::drop(const fs::path& path)
{
    lock(path, F_OFD_SETLK, F_UNLCK);
}

bool FileClaims::taken(const fs::path& path)
{
    return lock(path, F_OFD_GETLK, F_WRLCK) != F_UNLCK;
}

/// Returns the type of lock that fcntl() answers with, or F_UNLCK if it fails.
int FileClaims::lock(const fs::path& path, int command, int type)
{
    std::error_code error;
    const fs::path folder = fs::canonical(path.has_parent_path() ? path.parent_path() : ".", error);
    if (error)
        return F_UNLCK;
    UniqueFd& fd = folders_[folder];
    if (!is_same_folder(fd, folder)) // A disk may have been mounted there since.
        fd.reset(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct flock range {};
    range.l_type = static_cast<short>(type);
    range.l_whence = SEEK_SET;
    range.l_start = offset_of(path);
    range.l_len = 1;
    return fcntl(fd.get(), command, &range) == 0 ? range.l_type : F_UNLCK;
}

} // namespace ungrain
