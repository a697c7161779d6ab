#include "daemon/sources/v4l2/node.h"

#include <filesystem>
#include <fstream>

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/videodev2.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/system_error.h"
#include "daemon/sources/camera/failures.h"

namespace ungrain::v4l2 {
namespace {

UniqueFd open_path(const std::string& path)
{
    return UniqueFd(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
}

std::string name_in_sysfs(int fd)
{
    struct stat status {};
    std::string name;
    if (fstat(fd, &status) == 0)
        std::getline(std::ifstream(fmt::format("/sys/dev/char/{}:{}/name", major(status.st_rdev),
                                               minor(status.st_rdev))),
                     name);
    return name;
}

/// Null unless it streams video from a camera. Codecs and scalers have a capture side too.
std::unique_ptr<Node> identify(UniqueFd fd, const std::string& path)
{
    v4l2_capability all{};
    if (ioctl(fd.get(), VIDIOC_QUERYCAP, &all) != 0)
        return nullptr;
    const uint32_t own = all.capabilities & V4L2_CAP_DEVICE_CAPS ? all.device_caps : all.capabilities;
    if (!(own & (V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE)) || !(own & V4L2_CAP_STREAMING) ||
        own & (V4L2_CAP_VIDEO_OUTPUT | V4L2_CAP_VIDEO_OUTPUT_MPLANE))
        return nullptr;

    Identity identity{path,
                      name_in_sysfs(fd.get()),
                      text_of(all.card),
                      text_of(all.driver),
                      text_of(all.bus_info),
                      (own & V4L2_CAP_VIDEO_CAPTURE_MPLANE) != 0};
    if (identity.name.empty())
        identity.name = identity.card;
    return std::make_unique<Node>(std::move(fd), std::move(identity));
}

[[noreturn]] void fail_for_permission(std::string_view paths)
{
    throw Error(fmt::format("no permission to open {}; add this user to the group 'video'", paths));
}

[[noreturn]] void fail_to_open(const std::string& path, int code)
{
    if (code == EACCES || code == EPERM)
        fail_for_permission(path);
    throw SystemError("cannot open " + path, code, "check the cable, the driver and source.device");
}

} // namespace

uint32_t Node::buffer_type() const
{
    return identity_.multiplanar ? V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE : V4L2_BUF_TYPE_VIDEO_CAPTURE;
}

int Node::call(unsigned long request, void* argument)
{
    return TEMP_FAILURE_RETRY(ioctl(fd(), request, argument)) == 0 ? 0 : errno;
}

void Node::require(unsigned long request, void* argument, std::string_view action)
{
    if (const int code = call(request, argument))
        fail(code, action);
}

void Node::fail(int code, std::string_view action) const
{
    fail_camera(identity_.name, action, code);
}

Survey survey_nodes()
{
    std::vector<std::string> paths;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("/dev", ignored))
        if (entry.path().filename().string().starts_with("video") && !entry.is_symlink(ignored))
            paths.push_back(entry.path());
    std::ranges::sort(paths, {}, [](const std::string& path) { return std::pair(path.size(), path); });

    Survey survey;
    for (const std::string& path : paths) {
        UniqueFd fd = open_path(path);
        if (!fd && (errno == EACCES || errno == EPERM))
            survey.forbidden.push_back(path);
        else if (auto node = identify(std::move(fd), path))
            survey.nodes.push_back(std::move(node));
    }
    return survey;
}

std::unique_ptr<Node> choose_node(Survey survey, const std::string& name)
{
    for (auto& node : survey.nodes)
        if (node->identity().name == name)
            return std::move(node);

    std::vector<std::string> labels;
    for (auto& node : survey.nodes) {
        const Identity& identity = node->identity();
        if (identity.label().find(name) != std::string::npos || identity.card.find(name) != std::string::npos)
            return std::move(node);
        labels.push_back(identity.label());
    }
    if (!labels.empty())
        throw Error(fmt::format("none matches '{}' among {}; set source.device to one of them", name,
                                fmt::join(labels, ", ")));
    if (!survey.forbidden.empty())
        fail_for_permission(fmt::to_string(fmt::join(survey.forbidden, ", ")));
    throw Error("there is no V4L2 capture node; check the cable and the driver");
}

std::unique_ptr<Node> open_node(const std::string& device)
{
    if (!device.starts_with('/'))
        return choose_node(survey_nodes(), device);

    // Merely opening some other device, such as a watchdog, can have effects.
    struct stat status {};
    if (stat(device.c_str(), &status) != 0)
        fail_to_open(device, errno);
    if (S_ISCHR(status.st_mode) && major(status.st_rdev) == kVideoMajor) {
        UniqueFd fd = open_path(device);
        if (!fd)
            fail_to_open(device, errno);
        if (auto node = identify(std::move(fd), device))
            return node;
    }
    throw ConfigError(fmt::format(
        "{} is not a V4L2 capture node; set source.device to one that 'ungrain probe' lists", device));
}

bool holds_removed_device(unsigned major_number)
{
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
        // With no events asked for, this leaves a driver's queue alone.
        pollfd held{.fd = std::stoi(entry.path().filename().string())};
        struct stat status {};
        if (fstat(held.fd, &status) == 0 && S_ISCHR(status.st_mode) &&
            major(status.st_rdev) == major_number && poll(&held, 1, 0) == 1 && held.revents & POLLHUP)
            return true;
    }
    return false;
}

} // namespace ungrain::v4l2
