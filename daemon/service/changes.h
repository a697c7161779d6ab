#pragma once

#include <deque>
#include <functional>
#include <thread>

#include "daemon/control/commands.h"
#include "daemon/event_loop.h"
#include "daemon/pipeline/pipeline.h"
#include "settings/config.h"

namespace ungrain {

/// Holds the active configuration and applies changes to it, atomically and one at a time. The main thread
/// owns it.
class Changes {
public:
    /// Makes the next configuration from the one in force, or throws an Error.
    using Edit = std::function<Config(const Config&)>;
    /// Fills the driver's kernel cache for a configuration. It runs on the building thread.
    using Precompile = std::function<void(const Config&, const std::stop_token&)>;

    Changes(Device& device, EventLoop& loop, Pipeline& pipeline, Source& source, Config config,
            Precompile precompile);

    const Config& config() const { return config_; }
    void request(Edit edit, Commands::Done done);

    /// Refuses the changes that wait, and all later ones.
    void stop();
    /// Whether destroying this would block.
    bool building() const { return builder_.joinable(); }

private:
    struct Request {
        Edit edit;
        Commands::Done done;
    };

    void advance();
    void build(const Config& next);
    bool needs_compiling(const ChainConfig& chain);
    void commit(const Config& next);
    void answer(const std::exception_ptr& error);

    Queue queue_; ///< The building thread's.
    EventLoop& loop_;
    Pipeline& pipeline_;
    Source& source_;
    const Precompile precompile_;
    Config config_;
    std::deque<Request> requests_;
    bool stopped_ = false;

    // The building thread's, while there is one.
    std::vector<StageConfig> compiled_;
    std::unique_ptr<Chain> built_;

    std::jthread builder_;
};

} // namespace ungrain
