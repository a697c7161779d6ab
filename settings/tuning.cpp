#include "settings/tuning.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include <fmt/core.h>

#include "base/file.h"
#include "base/system_error.h"
#include "base/unique_fd.h"

namespace ungrain {
namespace {

constexpr std::string_view kMagic = "ungrain tuning ";
constexpr std::string_view kCure = "XDG_STATE_HOME chooses another folder";
constexpr int kFormat = 1;
constexpr size_t kMaxBytes = 4096;
constexpr size_t kMaxName = 100;

std::string state_folder()
{
    if (const char* state = std::getenv("XDG_STATE_HOME"); state && state[0] == '/')
        return state;
    const char* home = std::getenv("HOME");
    return home && home[0] == '/' ? fmt::format("{}/.local/state", home) : "";
}

std::string file_name(std::string device)
{
    std::ranges::replace_if(
        device, [](unsigned char c) { return !std::isalnum(c); }, '-');
    return device.substr(0, kMaxName) + ".tuning";
}

std::string keyed_line(std::string_view key, std::string value)
{
    std::ranges::replace(value, '\n', ' ');
    return fmt::format("{} {}\n", key, value);
}

/// Takes the line of `key` from the front of `text`, and returns its value.
std::string_view take(std::string_view& text, std::string_view key)
{
    const size_t end = text.find('\n');
    if (end == std::string_view::npos || !text.starts_with(fmt::format("{} ", key)))
        throw Error(fmt::format("it is damaged where '{}' should be", key));
    const std::string_view value = text.substr(0, end).substr(key.size() + 1);
    text.remove_prefix(end + 1);
    return value;
}

Tuning parse_tuning(std::string_view text, std::string_view header)
{
    if (!text.starts_with(kMagic))
        throw Error("it is not a tuning file");
    if (header.starts_with(text))
        throw Error("it is cut off");
    if (!text.starts_with(header))
        throw Error("it was made with another driver or another release of ungrain");
    text.remove_prefix(header.size());
    return {find_schedule(take(text, "schedule")), std::string(take(text, "workload"))};
}

} // namespace

TuningFile::TuningFile(const DeviceInfo& device)
    : header_(fmt::format("{}{}\n", kMagic, kFormat) + keyed_line("release", UNGRAIN_VERSION) +
              keyed_line("device", device.name) + keyed_line("platform", device.platform) +
              keyed_line("driver", device.driver))
{
    if (const std::string folder = state_folder(); !folder.empty())
        path_ = fmt::format("{}/ungrain/{}", folder, file_name(device.name));
}

std::optional<Tuning> TuningFile::load() const
{
    // Without O_NONBLOCK, a FIFO of that name would hang the start.
    const UniqueFd fd(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!fd && (errno == ENOENT || errno == ENOTDIR))
        return std::nullopt;
    try {
        char text[kMaxBytes];
        const ssize_t count = fd ? TEMP_FAILURE_RETRY(::read(fd.get(), text, sizeof text)) : -1;
        if (count < 0)
            throw Error(reason());
        return parse_tuning({text, static_cast<size_t>(count)}, header_);
    } catch (const Error& error) {
        throw Error(fmt::format("ignoring {}: {}. Delete it, or run 'ungrain bench --tune' again", path_,
                                error.what()));
    }
}

std::string TuningFile::describe(const Tuning& tuning) const
{
    return fmt::format("schedule {}, as tuned for {} in {}", tuning.schedule.name, tuning.workload, path_);
}

void TuningFile::prepare() const
{
    if (path_.empty())
        throw Error("there is nowhere to save a tuning: set HOME or XDG_STATE_HOME to an absolute path");
    const auto folder = std::filesystem::path(path_).parent_path();
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error || ::access(folder.c_str(), W_OK) < 0)
        throw SystemError("cannot save " + path_, error ? error.value() : errno, kCure);
}

void TuningFile::save(const Tuning& tuning) const
{
    prepare();
    const std::string text =
        header_ + keyed_line("schedule", tuning.schedule.name) + keyed_line("workload", tuning.workload);
    save_atomically(path_, text, kCure);
    ::chmod(path_.c_str(), 0644); // Root tunes for the service's user.
}

} // namespace ungrain
