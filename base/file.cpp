#include "base/file.h"

#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/system_error.h"
#include "base/unique_fd.h"

namespace ungrain {
namespace {

namespace fs = std::filesystem;

/// Also where the link's target does not exist yet.
fs::path behind_links(fs::path path)
{
    constexpr int kMostLinks = 40;
    std::error_code error;
    for (int i = 0; i < kMostLinks && fs::is_symlink(path, error); ++i)
        path = path.parent_path() / fs::read_symlink(path, error);
    return path;
}

bool fill(int fd, std::string_view text, const struct stat* like)
{
    if (like) {
        // Only root can give a file away, but a member can keep its group.
        [[maybe_unused]] const bool kept =
            fchown(fd, like->st_uid, like->st_gid) == 0 || fchown(fd, -1, like->st_gid) == 0;
        if (fchmod(fd, like->st_mode & 07777) != 0)
            return false;
    }
    return write_all(fd, text) && fsync(fd) == 0;
}

} // namespace

FileText read_whole_file(const std::string& path, size_t limit)
{
    const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string text;
    char block[4096];
    for (ssize_t count = 0; fd && text.size() <= limit; text.append(block, count)) {
        count = TEMP_FAILURE_RETRY(::read(fd.get(), block, sizeof block));
        if (count == 0)
            return {.text = std::move(text)};
        if (count < 0)
            break;
    }
    return {.error = text.size() > limit ? EFBIG : errno};
}

bool write_rest(int fd, std::span<const std::byte>& rest, int send_flags)
{
    while (!rest.empty()) {
        const ssize_t count = send_flags != 0 ? ::send(fd, rest.data(), rest.size(), send_flags)
                                              : ::write(fd, rest.data(), rest.size());
        if (count >= 0)
            rest = rest.subspan(count);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool write_all(int fd, std::span<const std::byte> bytes)
{
    return write_rest(fd, bytes);
}

void save_atomically(const std::string& path, std::string_view text, std::string_view cure)
{
    const auto failure = [&](std::string_view why) {
        return Error(fmt::format("cannot save {}: {}; {}", path, why, cure));
    };
    struct stat old {};
    const bool exists = stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        throw failure("it is no regular file");
    // Renaming would not ask the file's own permission.
    if (exists ? access(path.c_str(), W_OK) != 0 : errno != ENOENT)
        throw failure(reason(errno));

    const fs::path target = behind_links(path);
    const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
    fs::path draft;
    UniqueFd file;
    for (int i = 0; !file && (i == 0 || errno == EEXIST); ++i) {
        draft = folder / fmt::format(".ungrain-{}-{}.tmp", getpid(), i);
        file.reset(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    }
    if (!file)
        throw failure(reason(errno));
    if (!fill(file.get(), text, exists ? &old : nullptr) || rename(draft.c_str(), target.c_str()) != 0) {
        const int error = errno;
        unlink(draft.c_str());
        throw failure(reason(error));
    }
    if (const UniqueFd entries(open(folder.c_str(), O_RDONLY | O_CLOEXEC)); entries)
        fsync(entries.get());
}

void widen_pipe(int fd)
{
    ::fcntl(fd, F_SETPIPE_SZ, 1 << 20);
}

void reserve_standard_streams()
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd)
        if (::fcntl(fd, F_GETFD) < 0)
            ::open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

} // namespace ungrain
