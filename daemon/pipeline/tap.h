#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "daemon/pipeline/sink.h"
#include "settings/request.h"

namespace ungrain {

struct LiveChain;

/// Whether such a tap is served when a frame leaves the chain, and so has the output's size.
inline bool follows_chain(TapRequest::Kind kind)
{
    return kind == TapRequest::Kind::OutputSnapshot || kind == TapRequest::Kind::Pair;
}

/// Sends frames of one format to a client for a limited time. The main thread makes and destroys it.
class Tap {
public:
    virtual ~Tap() = default;

    // Any thread may call these.

    virtual TapRequest::Kind kind() const = 0;
    virtual bool wants_more() const = 0;
    /// Takes no more frames. The client gets those under way, and then the reason.
    virtual void stop(const std::string& why) = 0;
    /// Whether all is sent or the client has gone, so that destroying this would not block.
    virtual bool stopped() const = 0;

    // The worker calls these.

    /// Only before frames of a source that is not live. It also returns if the client has gone.
    virtual void wait_for_room(const std::stop_token& stop) = 0;
    /// Never blocks. Empty if the client is behind. The buffer has a frame().
    virtual Lease<OutputBuffer> acquire() = 0;
    /// Follows every acquire(), with what that gave. `chain` is another object after each live change.
    virtual void submit(Lease<OutputBuffer> buffer, const FrameInfo& info,
                        const std::shared_ptr<const LiveChain>& chain) = 0;
    /// The noise that the chain works with. It comes before the frames of a pair, if the chain knows it.
    virtual void note_noise(const FrameNoise&) {}
};

} // namespace ungrain
