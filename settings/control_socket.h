#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/error.h"

// Where the daemon and its clients meet.
namespace ungrain {

inline constexpr const char* kSystemSocketFolder = "/run/ungrain";

/// The daemon listens on the first. A client tries each in turn.
inline std::vector<std::string> default_socket_paths(bool root = geteuid() == 0)
{
    std::vector<std::string> paths;
    if (const char* value = std::getenv("RUNTIME_DIRECTORY"); value && *value) {
        const std::string folders = value;
        paths.push_back(folders.substr(0, folders.find(':')) + "/control");
    }
    if (const char* value = std::getenv("XDG_RUNTIME_DIR"); value && *value && !root)
        paths.push_back(std::string(value) + "/ungrain/control");
    paths.push_back(std::string(kSystemSocketFolder) + "/control");
    return paths;
}

class SocketAddress {
public:
    /// Throws a ConfigError if no socket can have this path.
    explicit SocketAddress(const std::string& path)
    {
        if (path.empty() || path.find('\0') != std::string::npos)
            throw ConfigError("a socket's path cannot be empty or hold a null character");
        if (path.size() >= sizeof address_.sun_path)
            throw ConfigError("the socket's path " + path + " is too long: it has " +
                              std::to_string(path.size()) + " bytes, and Linux allows " +
                              std::to_string(sizeof address_.sun_path - 1) + "; choose a shorter one");
        path.copy(address_.sun_path, path.size());
    }

    // As the system calls.
    int bind(int fd) const { return ::bind(fd, generic(), sizeof address_); }
    int connect(int fd) const { return ::connect(fd, generic(), sizeof address_); }

private:
    const sockaddr* generic() const { return reinterpret_cast<const sockaddr*>(&address_); }

    sockaddr_un address_{.sun_family = AF_UNIX};
};

} // namespace ungrain
