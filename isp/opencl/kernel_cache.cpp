#include "isp/opencl/kernel_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <vector>

#include <fmt/core.h>

#include "base/file.h"
#include "base/unique_fd.h"

namespace ungrain {
namespace {

namespace fs = std::filesystem;

/// Files are deleted only within a folder of this name, since other programs may share PoCL's cache.
constexpr std::string_view kFolder = "ungrain-kernels";
constexpr const char* kSealSuffix = ".sum";
/// A preset takes a few megabytes, with the compiler's temporary files.
constexpr uint64_t kRoomBytes = 16 << 20;

fs::path from_environment(const char* name, const fs::path& below = {})
{
    const char* value = std::getenv(name);
    return value && *value ? fs::path(value) / below : fs::path();
}

fs::path usual_folder()
{
    const fs::path given = from_environment("POCL_CACHE_DIR").parent_path();
    if (given.filename() == kFolder) // Our parent process has chosen it.
        return given;
    for (const fs::path& base :
         {given, from_environment("XDG_CACHE_HOME", "pocl"), from_environment("HOME", ".cache/pocl")})
        if (!base.empty())
            return base / kFolder;
    return {};
}

std::string checksum(const fs::path& file)
{
    return fmt::format("{:x} ", std::hash<std::string>()(read_whole_file(file, kRoomBytes).text));
}

/// Changes when the file is replaced, and not when it is damaged. The inode number alone is not enough, as
/// those are soon reused.
std::string identity(const fs::path& file)
{
    struct statx status {};
    ::statx(AT_FDCWD, file.c_str(), 0, STATX_INO | STATX_BTIME, &status);
    return fmt::format(" {}.{}\n", status.stx_ino, status.stx_btime.tv_nsec);
}

fs::path seal_of(fs::path file)
{
    return file += kSealSuffix;
}

/// PoCL has its temporary files at the top, and each program in AB/CDE..., a hash in the letters A to P.
bool is_pocls(const fs::path& relative)
{
    constexpr size_t kHashLetters = 32;
    const std::string name = relative.string();
    const size_t end = name.find_first_not_of("ABCDEFGHIJKLMNOP", 3);
    return (name.starts_with("tempfile_") && !relative.has_parent_path()) ||
           (name.find('/') == 2 && end > kHashLetters && end != std::string::npos && name[end] == '/');
}

/// PoCL's files in a folder, which may be a link to one with other files. `error` is set if there may be
/// more.
std::vector<fs::path> files_in(const fs::path& folder, std::error_code& error)
{
    std::vector<fs::path> files;
    std::error_code ignored;
    for (fs::recursive_directory_iterator each(folder, error); !error && each != end(each);
         each.increment(error)) {
        if (each.depth() == 0 && each->path().filename().native().size() != 2)
            each.disable_recursion_pending();
        if (each->is_regular_file(ignored) && is_pocls(each->path().lexically_relative(folder)))
            files.push_back(each->path());
    }
    return files;
}

/// A file's checksum and identity. Processes that compile the same program at once each put a file of their
/// own in place, which is no damage.
std::string read_seal(const fs::path& file)
{
    return read_whole_file(seal_of(file), kRoomBytes).text;
}

/// Why PoCL could not work in this folder, which is made if need be. Empty if it can.
std::string_view obstacle(const fs::path& folder)
{
    std::error_code error;
    fs::create_directories(folder, error);
    struct statvfs disk {};
    if (error || ::access(folder.c_str(), R_OK | W_OK | X_OK) != 0 || ::statvfs(folder.c_str(), &disk) != 0)
        return "cannot be written";
    if (disk.f_flag & ST_NOEXEC)
        return "is on a file system mounted noexec";
    const bool full = disk.f_blocks != 0 && uint64_t{disk.f_bavail} * disk.f_frsize < kRoomBytes;
    return full || (disk.f_files != 0 && disk.f_favail == 0) ? "is on a full disk" : "";
}

/// Deletes the files that cannot be trusted. Returns how many were damaged, or -1 if one is still there.
int clean(const fs::path& folder)
{
    // Each process holds this lock until it exits. While another process holds it, a file without a seal may
    // still be being written.
    static UniqueFd lock;
    lock.reset(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const bool alone = ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0;
    if (!alone)
        ::flock(lock.get(), LOCK_SH);

    int damaged = 0;
    std::error_code error;
    for (const fs::path& file : files_in(folder, error)) {
        std::error_code ignored;
        if (file.extension() == kSealSuffix) {
            if (!fs::exists(fs::path(file).replace_extension(), ignored))
                fs::remove(file, ignored);
        } else if (const std::string seal = read_seal(file);
                   !seal.starts_with(checksum(file)) && (alone || seal.ends_with(identity(file)))) {
            damaged += fs::exists(seal_of(file), ignored) ? 1 : 0;
            if (!fs::remove(file, ignored) && ignored)
                error = ignored;
            fs::remove(seal_of(file), ignored);
        }
    }
    ::flock(lock.get(), LOCK_SH);
    return error ? -1 : damaged;
}

/// A folder below `base` that only this user can write, since PoCL runs the code in it. Empty if there is
/// none.
fs::path private_folder(const fs::path& base)
{
    const fs::path folder = base / fmt::format("ungrain-{}", ::geteuid());
    ::mkdir(folder.c_str(), S_IRWXU);
    struct stat status {};
    const bool ours = ::lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                      status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
    return ours ? folder / kFolder : fs::path();
}

/// Compiling takes minutes on a small board, so a cache that can only be read is still worth having.
void copy_sound_files(const fs::path& from, const fs::path& to)
{
    std::error_code error;
    for (const fs::path& file : files_in(from, error)) {
        const fs::path copy = to / file.lexically_relative(from);
        if (fs::exists(copy, error) || !read_seal(file).starts_with(checksum(file)))
            continue;
        fs::create_directories(copy.parent_path(), error);
        const fs::path partial = fmt::format("{}.{}", copy.string(), ::getpid());
        if (fs::copy_file(file, partial, error))
            fs::rename(partial, copy, error);
    }
}

} // namespace

std::string prepare_kernel_cache()
{
    const fs::path usual = usual_folder();
    std::string_view trouble = usual.empty() ? "" : obstacle(usual);
    if (!usual.empty() && trouble.empty()) {
        if (const int damaged = clean(usual); damaged >= 0) {
            ::setenv("POCL_CACHE_DIR", usual.c_str(), 1);
            return damaged == 0
                       ? ""
                       : fmt::format("the kernel cache {} had {} damaged file(s), which are compiled "
                                     "again",
                                     usual.string(), damaged);
        }
        trouble = "cannot be repaired";
    }

    // With a read-only root, /dev/shm may be the only place that is writable and can hold code.
    for (const fs::path& base : {from_environment("TMPDIR"), fs::path("/tmp"), fs::path("/dev/shm")}) {
        const fs::path folder = base.empty() ? base : private_folder(base);
        if (folder.empty() || !obstacle(folder).empty() || clean(folder) < 0)
            continue;
        ::setenv("POCL_CACHE_DIR", folder.c_str(), 1);
        if (usual.empty())
            return {};
        copy_sound_files(usual, folder);
        seal_kernel_cache();
        return fmt::format("the kernel cache {} {}, so {} is used instead", usual.string(), trouble,
                           folder.string());
    }
    return "no folder can hold a kernel cache, which PoCL needs; set XDG_CACHE_HOME or TMPDIR to one that is "
           "writable and has room";
}

void seal_kernel_cache()
{
    const fs::path folder = from_environment("POCL_CACHE_DIR").parent_path();
    if (folder.filename() != kFolder)
        return;
    std::error_code error;
    for (const fs::path& file : files_in(folder, error)) {
        // PoCL gives its files these names only once they are complete.
        const bool finished =
            file.filename() == "program.bc" || (file.extension() == ".so" && file.parent_path() != folder);
        const std::string which = identity(file);
        if (!finished || read_seal(file).ends_with(which))
            continue;
        // Write and then rename, so that another process never reads a partial seal.
        const fs::path partial = fmt::format("{}.{}", file.string(), ::gettid());
        if (std::ofstream(partial) << checksum(file) << which << std::flush)
            fs::rename(partial, seal_of(file), error);
    }
}

} // namespace ungrain
