#pragma once

#include <optional>

#include <gmock/gmock.h>
#include <sys/socket.h>

#include "daemon/control/server.h"
#include "settings/control_socket.h"
#include "tests/support/eventually.h"
#include "tests/support/scratch.h"

namespace ungrain::test {

/// Every number differs, so that fields cannot be mixed up unnoticed.
inline Status busy_status()
{
    Status status;
    status.state = Status::State::Running;
    status.uptime_s = 93784.5;
    status.source = {.name = "imx219", .hop = {"dma-buf", 0, "imported"}, .restarts = 2, .damaged = 11};
    status.format = Format{{1920, 1080}, {Matrix::Bt709, Range::Full}, Ratio{30, 1}};
    status.format->input = PixelFormat::Yuyv;
    status.device = {.name = "Mali", .platform = "rusticl", .driver = "25.0"};
    status.schedule = "mobile";
    status.frames = 5'000'000'000;
    status.missed = 3;
    status.superseded = 4;
    status.fps = 29.97;
    status.frame_ms = 12.5;
    status.stages = {{"temporal", 7.25}, {"dct", 4.5}};
    status.noise = FrameNoise{{.sigma = {1, 2, 3, 4, 5, 6, 7, 8}}, {.sigma = {2, 2, 2, 2, 3, 3, 3, 3}}};
    status.config_file = "/etc/ungrain.yaml";
    status.config = "chain:\n  - dct: {luma: 6}\n";
    status.preview = Preview::Split;
    status.recordings = 1;
    status.sinks = {{"display", 900, 5, 6, false, "", {"copy", 1, "separate memory"}, Percentiles{31.5, 48}},
                    {"out.y4m", 800, 7, 8, false, "the disk is full"}};
    return status;
}

class FakeCommands : public Commands {
public:
    Status status() const override
    {
        ++statuses;
        on_call();
        return current;
    }
    void set(std::vector<std::string> settings, Done done) override
    {
        std::string call = "set";
        for (const std::string& setting : settings)
            call += "|" + setting;
        change(call, std::move(done));
    }
    void reload(Done done) override { change("reload", std::move(done)); }
    void preview(Preview mode, Done done) override
    {
        change("preview|" + std::string(kPreviewNames[static_cast<size_t>(mode)]), std::move(done));
    }
    void tap(const TapRequest& request, UniqueFd& connection) override
    {
        on_call();
        tap_request = request;
        tapped = std::move(connection);
        on_tap();
    }

    Status current = busy_status();
    std::function<void()> on_call = [] {};
    std::function<void()> on_tap = [] {};
    std::exception_ptr outcome;
    bool defer = false;

    mutable int statuses = 0;
    std::vector<std::string> calls;
    std::vector<Done> deferred;
    TapRequest tap_request;
    UniqueFd tapped;

private:
    void change(const std::string& call, Done done)
    {
        on_call();
        calls.push_back(call);
        if (defer)
            deferred.push_back(std::move(done));
        else
            done(outcome);
    }
};

/// Sets a variable of the environment, or unsets it, for a scope.
class Variable {
public:
    Variable(const char* name, const std::optional<std::string>& value) : name_(name)
    {
        if (const char* old = std::getenv(name))
            old_ = old;
        assign(value);
    }
    Variable(const Variable&) = delete;
    Variable& operator=(const Variable&) = delete;
    ~Variable() { assign(old_); }

private:
    void assign(const std::optional<std::string>& value) const
    {
        if (value)
            setenv(name_, value->c_str(), 1);
        else
            unsetenv(name_);
    }

    const char* name_;
    std::optional<std::string> old_;
};

/// A real server in a scratch folder, whose loop turns while the test waits.
class ControlFixture : public testing::Test {
protected:
    ControlFixture() { restart({}); }

    void restart(ControlLimits limits)
    {
        server_.reset();
        server_.emplace(loop_, commands_, path_, limits);
    }

    template <class Condition>
    [[nodiscard]] bool until(Condition condition)
    {
        const auto limit = Clock::now() + std::chrono::minutes(1);
        while (!condition()) {
            if (Clock::now() > limit)
                return false;
            loop_.dispatch();
        }
        return true;
    }

    Scratch scratch_;
    const std::string path_ = scratch_ / "control";
    Variable runtime_{"RUNTIME_DIRECTORY", scratch_ / ""};
    EventLoop loop_;
    EventLoop::Watch tick_ = loop_.every(std::chrono::milliseconds(1), [] {});
    FakeCommands commands_;
    std::optional<ControlServer> server_;
};

} // namespace ungrain::test
