#pragma once

#include <future>
#include <memory>
#include <string>

#include "tools/tune/api.h"

namespace httplib {
class Server;
}

namespace ungrain::tune {

/// Serves the page and its calls on loopback, from threads of its own, until it is destroyed.
class Server {
public:
    /// Port 0 is the usual one for `subject`, or else any free one. Throws an Error if it cannot listen.
    Server(const Api& api, int port, const std::string& subject);
    ~Server();

    int port() const { return port_; }
    /// Its path is a secret, without which nothing is served.
    std::string address() const;

private:
    std::string prefix_;
    int port_;
    std::unique_ptr<httplib::Server> http_;
    std::future<void> listening_;
};

} // namespace ungrain::tune
