#include "isp/config/file.h"

#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/unique_fd.h"
#include "isp/config/presets.h"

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
    while (!text.empty()) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(fd, text.data(), text.size()));
        if (count < 0)
            return false;
        text.remove_prefix(count);
    }
    return fsync(fd) == 0;
}

} // namespace

config::FileText config::read_file(const std::string& path)
{
    const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string text;
    char block[4096];
    for (ssize_t count = 0; fd && text.size() <= kMaxFileSize; text.append(block, count)) {
        count = TEMP_FAILURE_RETRY(::read(fd.get(), block, sizeof block));
        if (count == 0)
            return {.text = std::move(text)};
        if (count < 0)
            break;
    }
    return {.error = text.size() > kMaxFileSize ? "it is over 1 MiB long" : std::strerror(errno)};
}

std::string config_text(const std::string& file_or_preset)
{
    if (const auto preset = config::find_preset(file_or_preset))
        return std::string(*preset);
    config::FileText file = config::read_file(file_or_preset);
    if (!file.error.empty())
        config::fail(file_or_preset,
                     fmt::format("cannot read the configuration: {}. Name a YAML file or a preset ({})",
                                 file.error, list_names(config::preset_names())));
    return std::move(file.text);
}

void save_atomically(const std::string& path, std::string_view text)
{
    const auto failure = [&](std::string_view why) {
        return Error(fmt::format("cannot save {}: {}; name another file", path, why));
    };
    struct stat old {};
    const bool exists = stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        throw failure("it is no regular file");
    // Renaming would not ask the file's own permission.
    if (exists ? access(path.c_str(), W_OK) != 0 : errno != ENOENT)
        throw failure(std::strerror(errno));

    const fs::path target = behind_links(path);
    const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
    fs::path draft;
    UniqueFd file;
    for (int i = 0; !file && (i == 0 || errno == EEXIST); ++i) {
        draft = folder / fmt::format(".ungrain-{}-{}.tmp", getpid(), i);
        file.reset(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    }
    if (!file)
        throw failure(std::strerror(errno));
    if (!fill(file.get(), text, exists ? &old : nullptr) || rename(draft.c_str(), target.c_str()) != 0) {
        const int error = errno;
        unlink(draft.c_str());
        throw failure(std::strerror(error));
    }
    if (const UniqueFd entries(open(folder.c_str(), O_RDONLY | O_CLOEXEC)); entries)
        fsync(entries.get());
}

} // namespace ungrain
