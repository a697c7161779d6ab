#include "tools/tune/server.h"

#include <sys/random.h>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <httplib.h>

#include "base/embedded.h"
#include "base/system_error.h"

namespace ungrain {
std::span<const EmbeddedFile> page_files();
}

namespace ungrain::tune {

namespace {

using httplib::Request;
using httplib::Response;
using Routing = httplib::Server::HandlerResponse;

constexpr const char* kLoopback = "127.0.0.1";
constexpr size_t kMaxBody = 256 << 10;

std::string make_token()
{
    std::array<uint8_t, 16> bytes{};
    if (::getentropy(bytes.data(), bytes.size()) != 0)
        throw SystemError("cannot get random bytes for the page's token");
    return fmt::format("{:02x}", fmt::join(bytes, ""));
}

/// Takes the same time wherever the two differ.
bool starts_with_secret(std::string_view text, std::string_view secret)
{
    if (text.size() < secret.size())
        return false;
    volatile int difference = 0;
    for (size_t i = 0; i < secret.size(); ++i)
        difference = difference | (text[i] ^ secret[i]);
    return difference == 0;
}

/// Another name may be a stranger's that resolves to loopback. Any port will do, as a tunnel has its own.
bool is_loopback(std::string_view host)
{
    if (const size_t colon = host.find_last_not_of("0123456789"); colon != host.npos && host[colon] == ':')
        host = host.substr(0, colon);
    return host == kLoopback || host == "localhost" || host == "[::1]";
}

Routing refuse(Response& response, int status, const char* reason)
{
    response.status = status;
    response.set_content(reason, "text/plain; charset=utf-8");
    return Routing::Handled;
}

/// Runs before a body is read.
Routing guard(const Request& request, Response& response, const std::string& prefix)
{
    const std::string host = request.get_header_value("Host");
    if (!is_loopback(host))
        return refuse(response, 403, "Open this page as 127.0.0.1 or localhost.\n");
    if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host)
        return refuse(response, 403, "Other sites may not use this page.\n");
    if (!starts_with_secret(request.path, prefix))
        return refuse(response, 403, "Open the whole address that ungrain tune printed.\n");
    if (request.method == "GET")
        return Routing::Unhandled;
    if (request.method != "POST")
        return refuse(response, 405, "Only GET and POST are served.\n");
    // The library bounds only a body that is sent as it is, with its length.
    if (!request.has_header("Content-Length") || request.has_header("Transfer-Encoding") ||
        request.has_header("Content-Encoding"))
        return refuse(response, 411, "Send the body as it is, with its length.\n");
    if (request.get_header_value("Content-Type") != "application/json")
        return refuse(response, 415, "Send application/json.\n");
    return Routing::Unhandled;
}

void send_file(std::string_view name, Response& response)
{
    const auto files = page_files();
    const auto file = std::ranges::find(files, name.empty() ? "index.html" : name, &EmbeddedFile::name);
    if (file == files.end()) {
        refuse(response, 404, "There is no such page.\n");
        return;
    }
    const char* type = name.ends_with(".js")    ? "text/javascript; charset=utf-8"
                       : name.ends_with(".css") ? "text/css; charset=utf-8"
                       : name.ends_with(".svg") ? "image/svg+xml"
                                                : "text/html; charset=utf-8";
    response.set_content(file->text.data(), file->text.size(), type);
}

void configure(httplib::Server& http)
{
    http.set_default_headers({
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
         "connect-src 'self'; base-uri 'none'; form-action 'none'; "
         "frame-ancestors 'none'; require-trusted-types-for 'script'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"Cache-Control", "no-store"},
    });
    http.set_payload_max_length(kMaxBody);
    http.set_tcp_nodelay(true);
    // So the unread body of a refused request is never taken for the next, and no idle browser delays the
    // end.
    http.set_keep_alive_max_count(1);
    http.set_keep_alive_timeout(1);
    // A frame may be slow to pass through a tunnel.
    http.set_write_timeout(30);
    // The library's SO_REUSEPORT would let two servers share the port.
    http.set_socket_options([](int socket) {
        const int on = 1;
        ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
}

std::unique_ptr<httplib::Server> make_http(const Api& api, const std::string& prefix)
{
    auto http = std::make_unique<httplib::Server>();
    configure(*http);
    http->set_pre_routing_handler(
        [prefix](const Request& request, Response& response) { return guard(request, response, prefix); });
    http->Get("/[0-9a-f]{32}/([a-z.]{0,32})", [](const Request& request, Response& response) {
        send_file(request.matches.str(1), response);
    });
    http->Post("/[0-9a-f]{32}/api/([a-z]{1,32})", [&api](const Request& request, Response& response) {
        Reply reply = api.call(request.matches.str(1), request.body);
        response.status = reply.status;
        response.body = std::move(reply.body);
        response.set_header("Content-Type", reply.type);
    });
    return http;
}

/// A browser keeps its storage by port, so a later run finds unsaved edits only on the same one.
int usual_port(const std::string& subject)
{
    constexpr int kFirst = 20'000; // The range ends below the ports that Linux hands out.
    constexpr size_t kCount = 10'000;
    return kFirst + static_cast<int>(std::hash<std::string>{}(subject) % kCount);
}

} // namespace

Server::Server(const Api& api, int port, const std::string& subject)
    : prefix_("/" + make_token() + "/"), port_(port != 0 ? port : usual_port(subject)),
      http_(make_http(api, prefix_))
{
    if (!http_->bind_to_port(kLoopback, port_))
        port_ = -1;
    if (port_ < 0 && port == 0) {
        // Some versions of the library never bind again after a failure.
        http_ = make_http(api, prefix_);
        port_ = http_->bind_to_any_port(kLoopback);
    }
    if (port_ < 0)
        throw Error(fmt::format("cannot listen on {}:{}: {}. Choose another --port, or none for a free one",
                                kLoopback, port, reason()));
    listening_ = std::async(std::launch::async, [this] { http_->listen_after_bind(); });
    // Until then, stop() would do nothing.
    while (!http_->is_running())
        if (listening_.wait_for(std::chrono::milliseconds(1)) == std::future_status::ready)
            throw Error(fmt::format("cannot accept connections on {}:{}", kLoopback, port_));
}

Server::~Server()
{
    http_->stop();
    listening_.wait();
}

std::string Server::address() const
{
    return fmt::format("http://{}:{}{}", kLoopback, port_, prefix_);
}

} // namespace ungrain::tune
