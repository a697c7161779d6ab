#include <deque>

#include <fcntl.h>
#include <sys/resource.h>

#include "settings/request.h"
#include "tests/daemon/control_fixture.h"

namespace ungrain::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

constexpr const char* kStatus = "{\"request\":\"status\"}\n";
constexpr const char* kReload = "{\"request\":\"reload\"}\n";
constexpr const char* kOk = R"({"ok":true})";
constexpr const char* kStatusReply = R"({"ok":true,"status":{)";
constexpr const char* kClosed = "(closed)";

class ControlSocket : public ControlFixture {
protected:
    UniqueFd connect() const
    {
        UniqueFd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
        EXPECT_EQ(SocketAddress(path_).connect(fd.get()), 0);
        return fd;
    }

    void send(const UniqueFd& fd, std::string_view text)
    {
        EXPECT_TRUE(until([&] {
            const ssize_t count = ::send(fd.get(), text.data(), text.size(), MSG_NOSIGNAL);
            text.remove_prefix(static_cast<size_t>(std::max<ssize_t>(count, 0)));
            return text.empty() || (count < 0 && errno != EAGAIN);
        }));
    }

    std::string line(const UniqueFd& fd)
    {
        std::string text;
        EXPECT_TRUE(until([&] {
            char byte = 0;
            ssize_t count = 0;
            while ((count = recv(fd.get(), &byte, 1, 0)) == 1 && byte != '\n')
                text += byte;
            if (count == 0 || (count < 0 && errno != EAGAIN))
                text += kClosed;
            else if (count < 0)
                return false;
            return true;
        }));
        return text;
    }

    std::string ask(const UniqueFd& fd, std::string_view request)
    {
        send(fd, request);
        return line(fd);
    }

    void expect_service() { EXPECT_THAT(ask(connect(), kStatus), StartsWith(kStatusReply)); }

    void expect_refusal(const std::string& path, const char* why)
    {
        EXPECT_THAT([&] { ControlServer(loop_, commands_, path); }, ThrowsMessage<Error>(HasSubstr(why)));
    }

    static auto descriptors() { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); }
};

TEST_F(ControlSocket, HasMode660WhateverTheUmaskAndGoesAtTheEnd)
{
    for (const mode_t mask : {0U, 077U}) {
        const mode_t old = umask(mask);
        restart({});
        umask(old);
        EXPECT_EQ(fs::status(path_).permissions(), static_cast<fs::perms>(0660));
    }
    server_.reset();
    EXPECT_FALSE(fs::exists(path_));
}

TEST_F(ControlSocket, ReplacesAStaleSocket)
{
    server_.reset();
    ASSERT_EQ(SocketAddress(path_).bind(UniqueFd(socket(AF_UNIX, SOCK_STREAM, 0)).get()), 0);
    restart({});
    expect_service();
}

TEST_F(ControlSocket, RefusesAConfiguredPathThatItCannotHave)
{
    expect_refusal(path_, "another daemon");
    expect_refusal(scratch_.write("file", "precious"), "not a socket");
    fs::create_symlink("nowhere", scratch_ / "link");
    expect_refusal(scratch_ / "link", "not a socket");
    expect_refusal(scratch_ / "file/control", "Not a directory");
    expect_refusal(scratch_ / std::string(108, 'x'), "too long");
    EXPECT_EQ(scratch_.read("file"), "precious");
    expect_service();
}

TEST_F(ControlSocket, LeavesASuccessorsSocketAlone)
{
    fs::remove(path_);
    const ControlServer successor(loop_, commands_, path_);
    server_->close();
    expect_service();
}

TEST_F(ControlSocket, RunsWithoutADefaultPathThatItCannotHave)
{
    testing::internal::CaptureStderr();
    ControlServer(loop_, commands_, "").close();
    EXPECT_THAT(testing::internal::GetCapturedStderr(),
                HasSubstr("without a control socket: another daemon"));
    expect_service();
}

TEST_F(ControlSocket, MakesTheDefaultFolder)
{
    const Variable runtime("RUNTIME_DIRECTORY", scratch_ / "new");
    const ControlServer server(loop_, commands_, "");
    EXPECT_TRUE(fs::is_socket(scratch_ / "new/control"));
}

TEST(DefaultSocketPaths, FollowTheServiceThenTheUser)
{
    const Variable user("XDG_RUNTIME_DIR", "/user");
    const Variable none("RUNTIME_DIRECTORY", std::nullopt);
    EXPECT_THAT(default_socket_paths(true), ElementsAre("/run/ungrain/control"));
    const Variable service("RUNTIME_DIRECTORY", "/a:/b");
    EXPECT_THAT(default_socket_paths(false),
                ElementsAre("/a/control", "/user/ungrain/control", "/run/ungrain/control"));
}

TEST_F(ControlSocket, AnswersInOrderAlsoAfterAHalfClose)
{
    commands_.defer = true;
    const UniqueFd fd = connect();
    send(fd, std::string(kReload) + "nonsense\n" + R"({"request":"status"})");
    shutdown(fd.get(), SHUT_WR);
    ASSERT_TRUE(until([&] { return !commands_.deferred.empty(); }));
    expect_service();
    EXPECT_EQ(commands_.statuses, 1) << "the request behind the reload did not wait";

    commands_.deferred[0](nullptr);
    EXPECT_EQ(line(fd), kOk);
    EXPECT_THAT(line(fd), HasSubstr(R"("kind":"usage")"));
    EXPECT_THAT(line(fd), StartsWith(kStatusReply));
    EXPECT_EQ(line(fd), kClosed);
}

TEST_F(ControlSocket, JoinsARequestThatComesInPieces)
{
    const UniqueFd fd = connect();
    for (const char byte : std::string_view(kReload)) {
        send(fd, {&byte, 1});
        loop_.dispatch();
    }
    EXPECT_EQ(line(fd), kOk);
}

TEST_F(ControlSocket, TurnsEveryExceptionIntoAReply)
{
    const std::pair<std::exception_ptr, const char*> cases[] = {
        {std::make_exception_ptr(UsageError("a\n")), R"({"ok":false,"error":"a\n","kind":"usage"})"},
        {std::make_exception_ptr(ConfigError("\xff")),
         "{\"ok\":false,\"error\":\"\uFFFD\",\"kind\":\"config\"}"},
        {std::make_exception_ptr(std::logic_error("c")), R"({"ok":false,"error":"c","kind":"failure"})"},
        {std::make_exception_ptr(7), R"("kind":"failure"})"},
    };
    const UniqueFd fd = connect();
    for (const auto& item : cases) {
        commands_.on_call = [&] { std::rethrow_exception(item.first); };
        for (const char* request : {kStatus, kReload, "{\"request\":\"record\"}\n"})
            EXPECT_THAT(ask(fd, request), HasSubstr(item.second));
        commands_.on_call = [] {};
        commands_.outcome = item.first;
        EXPECT_THAT(ask(fd, kReload), HasSubstr(item.second));
    }
}

TEST_F(ControlSocket, BoundsARequestsSize)
{
    std::string longest = R"({"request":"reload"})";
    longest.resize(kMaxRequestBytes, ' ');
    const UniqueFd fd = connect();
    EXPECT_EQ(ask(fd, longest + "\n"), kOk);
    EXPECT_THAT(ask(fd, longest + std::string(1 << 20, ' ')), HasSubstr("at most 65536 bytes"));
    EXPECT_EQ(line(fd), kClosed);
}

TEST_F(ControlSocket, DismissesASlowClientButNotOneThatWaitsForAChange)
{
    restart({.patience = std::chrono::milliseconds(1500)});
    commands_.defer = true;
    const UniqueFd waiting = connect();
    send(waiting, kReload);
    ASSERT_TRUE(until([&] { return !commands_.deferred.empty(); }));

    const UniqueFd slow = connect();
    EXPECT_THAT(ask(slow, "{"), HasSubstr("no complete request came within 1.5 seconds"));
    EXPECT_EQ(line(slow), kClosed);
    commands_.deferred[0](nullptr);
    EXPECT_EQ(line(waiting), kOk);
}

TEST_F(ControlSocket, SilentClientsMakeWayAndWaitingOnesDoNot)
{
    restart({.clients = 4, .waiting_changes = 2});
    commands_.defer = true;
    std::deque<UniqueFd> clients;
    for (int i = 0; i < 2; ++i)
        send(clients.emplace_back(connect()), kReload);
    ASSERT_TRUE(until([&] { return commands_.deferred.size() == 2; }));
    EXPECT_THAT(ask(connect(), kReload), HasSubstr("2 changes are waiting"));

    const auto before = descriptors();
    for (int i = 0; i < 20; ++i)
        clients.push_back(connect());
    expect_service();
    EXPECT_LE(descriptors(), before + 20 + 2);
    EXPECT_THAT(line(clients[2]), HasSubstr("too many clients"));
    commands_.deferred[0](nullptr);
    commands_.deferred[1](nullptr);
    EXPECT_EQ(line(clients[0]), kOk);
    EXPECT_EQ(line(clients[1]), kOk);
}

TEST_F(ControlSocket, AClientThatFloodsAndNeverReadsIsServedNoFurther)
{
    commands_.current.config.assign(4 << 20, 'x');
    const UniqueFd flood = connect();
    std::string requests;
    for (int i = 0; i < 1000; ++i)
        requests += kStatus;
    send(flood, requests);
    ASSERT_TRUE(until([&] { return commands_.statuses > 0; }));
    for (int i = 0; i < 20; ++i)
        EXPECT_EQ(ask(connect(), kReload), kOk);
    EXPECT_EQ(commands_.statuses, 1);
}

TEST_F(ControlSocket, ClientsThatLeaveEarlyLeaveNothingBehind)
{
    const auto before = descriptors();
    commands_.defer = true;
    for (const char* text : {"", "{", kStatus, kReload})
        send(connect(), text);
    ASSERT_TRUE(until([&] { return !commands_.deferred.empty(); }));
    expect_service();
    commands_.deferred[0](nullptr);
    EXPECT_TRUE(until([&] { return descriptors() == before; }));
}

TEST_F(ControlSocket, ADoneThatComesTooLateDoesNothing)
{
    commands_.defer = true;
    const UniqueFd fd = connect();
    send(fd, std::string(kReload) + kReload);
    ASSERT_TRUE(until([&] { return commands_.deferred.size() == 1; }));
    commands_.deferred[0](nullptr);
    ASSERT_TRUE(until([&] { return commands_.deferred.size() == 2; }));
    commands_.deferred[0](nullptr);
    server_->close();
    EXPECT_FALSE(fs::exists(path_));
    commands_.deferred[1](nullptr);
    EXPECT_EQ(line(fd), kOk);
    EXPECT_THAT(line(fd), HasSubstr("the daemon is stopping"));
    EXPECT_EQ(line(fd), kClosed);
}

TEST_F(ControlSocket, ACommandMayCloseTheServer)
{
    commands_.on_call = [&] { server_->close(); };
    EXPECT_THAT(ask(connect(), kReload), HasSubstr("the daemon is stopping"));
}

TEST_F(ControlSocket, HandsTheConnectionToATapWhichMayWatchIt)
{
    EventLoop::Watch watch;
    commands_.on_tap = [&] { watch = loop_.on_readable(commands_.tapped.get(), [] {}); };
    const UniqueFd fd = connect();
    EXPECT_EQ(ask(fd, std::string(kReload) + R"({"request":"record","frames":3})" + "\n"), kOk);
    ASSERT_TRUE(until([&] { return watch != nullptr; }));
    EXPECT_EQ(commands_.tap_request.frames, 3U);
    EXPECT_NE(fcntl(commands_.tapped.get(), F_GETFL) & O_NONBLOCK, 0);
    server_->close();
    send(commands_.tapped, "frames\n");
    EXPECT_EQ(line(fd), "frames");
}

TEST_F(ControlSocket, RecoversFromALackOfDescriptors)
{
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the sanitizers need descriptors of their own";
#endif
    const UniqueFd fd = connect();
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const rlimit none{0, limit.rlim_max};
    testing::internal::CaptureStderr();
    setrlimit(RLIMIT_NOFILE, &none);
    for (int i = 0; i < 10; ++i)
        loop_.dispatch();
    setrlimit(RLIMIT_NOFILE, &limit);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("cannot accept a client"));
    EXPECT_EQ(ask(fd, kReload), kOk);
}

} // namespace
} // namespace ungrain::test
