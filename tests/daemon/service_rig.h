#pragma once

#include <future>

#include "daemon/service/service.h"
#include "tests/daemon/fakes.h"

namespace ungrain::test {

/// A live source that does what the test's thread tells it to.
class PuppetSource final : public Source {
public:
    bool live() const override { return true; }
    SourceStatus status() const override { return {"puppet"}; }
    void set_controls(const std::vector<CameraControl>& controls) override;
    void open(SourceListener& listener) override { listener_ = &listener; }
    void start() override { started_ = true; }
    void stop() override {}
    bool stopped() const override { return true; }

    /// Returns once the service takes frames.
    void plug(Size size);
    void unplug() { listener_.load()->on_waiting("waiting for a camera: unplugged"); }
    /// Sends a flat frame, as soon as one of three buffers is free.
    void send(int value);
    /// Waits until every buffer is back.
    void settle() const;
    void end() { listener_.load()->on_end(nullptr); }

    uint64_t sent = 0;
    std::atomic<int> exposure = 0; ///< The only control that it has.

private:
    struct Input;

    std::atomic<SourceListener*> listener_ = nullptr;
    std::atomic<bool> started_ = false;
    std::shared_ptr<Pool<Input>> pool_;
};

/// The real service on a thread of its own, with its file and its socket in a scratch folder.
class ServiceRig {
public:
    using Sinks = std::vector<std::unique_ptr<Sink>>;

    ServiceRig(const Scratch& folder, const std::string& yaml, Sinks sinks,
               Changes::Precompile precompile = {});
    ~ServiceRig();

    PuppetSource& source() const { return *source_; }
    void write_config(const std::string& yaml) const;

    /// Sends a line on a new connection.
    UniqueFd send(const std::string& request) const;
    static std::string read_line(const UniqueFd& connection);
    std::string ask(const std::string& request) const { return read_line(send(request)); }
    Status status();

    /// Ends the source, waits for the service and returns its last status.
    Status finish();

private:
    const Scratch& folder_;
    EventLoop loop_;
    PuppetSource* source_;
    std::optional<Service> service_;
    std::future<int> exit_status_;
};

inline constexpr const char* kReload = R"({"request":"reload"})";

inline bool is_ok(const std::string& reply)
{
    return reply.find(R"("ok":true)") != std::string::npos;
}

} // namespace ungrain::test
