#pragma once

#include <string>
#include <vector>

#include "isp/noise/profile.h"
#include "isp/stage.h"

namespace ungrain {

/// Where something was written, as "file:line:column". It is only for messages, and comparisons ignore it.
struct Origin {
    std::string text;

    bool operator==(const Origin&) const { return true; }
};

struct StageConfig {
    const StageType* type;
    std::string id; ///< Unique in its chain; the type's name unless the user chose another.
    Params params;
    bool enabled = true; ///< A disabled stage keeps its values, and is left out of the chain.
    Origin origin;       ///< Of its crop, which can be checked only once the input's size is known.

    /// Whether the two differ at most in values that kernels take as arguments.
    bool builds_like(const StageConfig& other) const;
    bool operator==(const StageConfig&) const = default;
};

struct ChainConfig {
    std::vector<StageConfig> stages;
    NoiseConfig noise;

    std::vector<const StageConfig*> enabled_stages() const;
    /// Whether a change from one to the other needs nothing to be allocated or compiled.
    bool builds_like(const ChainConfig& other) const;
    /// Whether anything depends on the gain that the source reports.
    bool follows_gain() const;
    /// Throws a ConfigError if a stage cannot take the size that reaches it.
    Size output_size(Size input) const;
    /// Without crops and sizes, so that it takes any input. It needs the same kernels.
    ChainConfig for_any_size() const;
    bool operator==(const ChainConfig&) const = default;
};

} // namespace ungrain
