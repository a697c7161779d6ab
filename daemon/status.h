#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/pipeline/sink.h"
#include "daemon/pipeline/source.h"
#include "media/preview.h"

namespace ungrain {

/// All that the daemon tells of itself. Counts are since its start; rates and times are of the last seconds.
struct Status {
    enum class State { Starting, Waiting, Running, Stopping };

    struct StageTime {
        std::string id;
        double ms = 0;
    };

    State state = State::Starting;
    std::string detail; ///< What it is waiting for.
    double uptime_s = 0;

    SourceStatus source;
    std::optional<Format> format;
    DeviceInfo device;
    std::string schedule;

    /// Every frame of the source is in one of these three, or is one of the two in the pipeline.
    uint64_t frames = 0;
    uint64_t missed = 0;     ///< Lost before they reached the pipeline.
    uint64_t superseded = 0; ///< Pushed out by a newer frame.

    double fps = 0;
    double frame_ms = 0; ///< From the start of a frame's work to its end.
    std::vector<StageTime> stages;
    std::optional<FrameNoise> noise; ///< In the input. Unset if no strength is in sigma.

    std::string config_file; ///< Or the preset. Empty if there is neither.
    std::string config;      ///< The YAML in force, with every live change.
    Preview preview = Preview::Off;
    int recordings = 0;

    std::vector<SinkStatus> sinks;
};

} // namespace ungrain
