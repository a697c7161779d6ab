#include "daemon/service/changes.h"

#include <algorithm>

#include <pthread.h>

#include "base/error.h"

namespace ungrain {
namespace {

constexpr size_t kMostWaiting = 32;
constexpr size_t kMostRemembered = 256;
/// Without a source, a chain is built only to see that it can be.
constexpr Size kTrialSize{64, 64};

} // namespace

Changes::Changes(Device& device, EventLoop& loop, Pipeline& pipeline, Source& source, Config config,
                 Precompile precompile)
    : queue_(device), loop_(loop), pipeline_(pipeline), source_(source), precompile_(std::move(precompile)),
      config_(std::move(config)), compiled_(config_.chain.stages)
{
}

void Changes::request(Edit edit, Commands::Done done)
{
    if (requests_.size() >= kMostWaiting) {
        done(
            std::make_exception_ptr(Error("too many changes wait for a chain to be built; try again later")));
        return;
    }
    requests_.push_back({std::move(edit), std::move(done)});
    advance();
}

void Changes::stop()
{
    stopped_ = true;
    builder_.request_stop();
    advance();
}

void Changes::advance()
{
    while (!requests_.empty() && (stopped_ || !building())) {
        std::exception_ptr error;
        try {
            if (stopped_)
                throw Error("the daemon is stopping");
            const Config next = requests_.front().edit(config_);
            refuse_restart(config_, next);
            if (!next.chain.builds_like(config_.chain)) {
                build(next);
                return;
            }
            commit(next);
        } catch (...) {
            error = std::current_exception();
        }
        answer(error);
    }
}

void Changes::build(const Config& next)
{
    builder_ = std::jthread([this, next, format = pipeline_.format()](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "builder");
        std::exception_ptr error;
        try {
            if (precompile_ && needs_compiling(next.chain))
                precompile_(next, stop);
            auto chain = format ? std::make_unique<Chain>(queue_, next.chain, format->size)
                                : std::make_unique<Chain>(queue_, next.chain.for_any_size(), kTrialSize);
            chain->warm_up(format.value_or(Format{}).input);
            built_ = std::move(chain);
        } catch (...) {
            compiled_.clear();
            error = std::current_exception();
        }
        loop_.post([this, next, error]() mutable {
            builder_.join();
            if (stopped_)
                return;
            try {
                if (!error)
                    commit(next);
            } catch (...) {
                error = std::current_exception();
            }
            built_.reset();
            answer(error);
            advance();
        });
    });
}

bool Changes::needs_compiling(const ChainConfig& chain)
{
    if (compiled_.size() > kMostRemembered)
        compiled_.clear();
    const size_t known = compiled_.size();
    for (const StageConfig& stage : chain.stages)
        if (stage.enabled &&
            std::ranges::none_of(compiled_, [&](const auto& other) { return stage.builds_like(other); }))
            compiled_.push_back(stage);
    return compiled_.size() > known;
}

/// The camera may refuse its part, and the pipeline cannot, so the camera goes first.
void Changes::commit(const Config& next)
{
    if (controls_of(next.source) != controls_of(config_.source))
        source_.set_controls(controls_of(next.source));
    if (next.chain != config_.chain || next.preview != config_.preview)
        pipeline_.change({next.chain, next.preview}, std::move(built_));
    config_ = next;
}

void Changes::answer(const std::exception_ptr& error)
{
    // The answer may bring the client's next request.
    const Commands::Done done = std::move(requests_.front().done);
    requests_.pop_front();
    done(error);
}

} // namespace ungrain
