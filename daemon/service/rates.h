#pragma once

#include <deque>
#include <optional>
#include <string>

#include "daemon/pipeline/pipeline.h"
#include "daemon/status.h"

namespace ungrain {

/// Turns the pipeline's totals into the rates and times of the last few seconds. The main thread owns it.
class Rates {
public:
    /// Call this about once a second.
    void sample(const Pipeline::Statistics& totals);
    /// Sets the frame rate and the times.
    void fill(Status& status, const Pipeline::Statistics& totals, Clock::time_point now) const;

    /// Advice on how to keep up with the source, given once for each chain that keeps dropping frames.
    std::optional<std::string> advise(Size size);

private:
    std::deque<Pipeline::Statistics> samples_; ///< Of one chain, with frames between each and the next.
    std::optional<uint64_t> advised_;          ///< The generation.
};

} // namespace ungrain
