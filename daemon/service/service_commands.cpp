// The Service as its clients see it.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "daemon/service/service.h"

namespace ungrain {
namespace {

std::string what_of(const std::exception_ptr& error)
{
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& caught) {
        return caught.what();
    }
}

/// So that the log tells why the picture changed.
Commands::Done logged(std::string what, Commands::Done done)
{
    return [what = std::move(what), done = std::move(done)](const std::exception_ptr& error) {
        if (!error)
            log::info("{}", what);
        done(error);
    };
}

} // namespace

Status Service::status() const
{
    const Pipeline::Statistics totals = pipeline_.statistics();
    const auto now = Clock::now();
    Status status{.state = state_,
                  .detail = detail_,
                  .uptime_s = to_ms(now - started_) / 1000,
                  .source = source_->status(),
                  .format = format_,
                  .device = device_.info(),
                  .schedule = device_.schedule().name,
                  .frames = totals.frames,
                  .missed = totals.missed,
                  .superseded = totals.superseded,
                  .noise = totals.noise,
                  .config_file = options_.config_file,
                  .config = to_yaml(changes_.config()),
                  .preview = changes_.config().preview,
                  .recordings = taps_.recordings()};
    if (state_ == Status::State::Running)
        rates_.fill(status, totals, now);
    for (const auto& sink : sinks_)
        if (const SinkStatus& added = status.sinks.emplace_back(sink->status());
            added.holds_source && status.detail.empty())
            status.detail = "the source is waiting for a reader of " + added.name;
    return status;
}

void Service::set(std::vector<std::string> settings, Done done)
{
    changes_.request(
        [this, settings](const Config& now) { return claim_files(change_config(now, settings)); },
        logged(fmt::format("set {}", fmt::join(settings, " ")), std::move(done)));
}

void Service::reload(Done done)
{
    supervisor_.reloading();
    const auto edit = [this](const Config& now) {
        Config next = claim_files(options_.reload());
        next.preview = now.preview;
        return next;
    };
    changes_.request(edit, [this, done = std::move(done)](const std::exception_ptr& error) {
        if (error)
            log::error("not reloaded: {}", what_of(error));
        else
            log::info("reloaded the configuration");
        supervisor_.reloaded();
        done(error);
    });
}

void Service::preview(Preview mode, Done done)
{
    const auto edit = [mode](Config config) {
        config.preview = mode;
        return config;
    };
    changes_.request(edit, logged(fmt::format("preview {}", kPreviewNames.at(static_cast<size_t>(mode))),
                                  std::move(done)));
}

void Service::tap(const TapRequest& request, UniqueFd& connection)
{
    if (state_ != Status::State::Running || !format_)
        throw Error(
            fmt::format("there are no frames now: {}",
                        state_ == Status::State::Waiting ? detail_
                        : state_ == Status::State::Stopping
                            ? "the daemon is stopping"
                            : "the daemon is starting; try again when 'ungrainctl status' says running"));
    pipeline_.attach(taps_.add(follows_chain(request.kind) ? output_ : *format_, request, connection));
}

} // namespace ungrain
