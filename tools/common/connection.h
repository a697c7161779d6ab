#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "base/error.h"
#include "base/unique_fd.h"

namespace ungrain::ctl {

using Json = nlohmann::ordered_json;

/// Calls code that is shared with the daemon. What is a bad configuration there is bad usage here.
template <class F>
auto as_usage(const F& action)
try {
    return action();
} catch (const ConfigError& error) {
    throw UsageError(error.what());
}

/// Which daemon to talk to. With neither a socket nor an instance, the first at a default path.
struct Target {
    std::string socket;
    std::string instance;
    std::optional<int> timeout_s; ///< The user's, which overrides a command's own.
};

/// The daemon has been silent for too long.
class Timeout : public Error {
public:
    using Error::Error;
};

/// A client's end of the control socket. Every failure is an Error that names the cause.
class Connection {
public:
    static constexpr std::chrono::seconds kBrief{30};
    /// For what may have to wait for kernels to compile.
    static constexpr std::chrono::seconds kPatient{900};

    /// `timeout` bounds each wait for the daemon.
    explicit Connection(const Target& target, std::chrono::seconds timeout = kBrief);

    /// Sends a request and returns its reply.
    Json request(const Json& request);
    /// Reads a line of JSON. If that has "ok":false, throws its error, as the class that its kind names.
    Json read_reply();

    /// Without its newline. Empty if the daemon closes the connection before the line's end.
    std::optional<std::string> read_line();
    /// Fills `bytes`. False if the daemon closes the connection first.
    [[nodiscard]] bool read(std::span<uint8_t> bytes);

    /// For shutdown().
    int fd() const { return fd_.get(); }

private:
    int try_connect(const std::string& path);
    size_t receive(void* data, size_t size);
    [[noreturn]] void time_out() const;

    std::chrono::seconds timeout_;
    std::string path_;
    UniqueFd fd_;
    std::string buffer_;
};

} // namespace ungrain::ctl
