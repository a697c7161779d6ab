#pragma once

#include <span>
#include <string>
#include <vector>

#include "isp/chain.h"

namespace ungrain::autotune {

using Stages = std::vector<StageConfig>;
/// A value for each knob.
using Setting = std::vector<double>;

/// A parameter as one number: a choice by its place, a list by its largest value, and a curve by its value at
/// the clip's gain.
struct Knob {
    enum class Affects { Luma, Chroma, Both };

    size_t stage;
    const ParamSpec* spec;
    Affects affects; ///< As the parameter's name begins.
    double start;
    double usual; ///< The table's default.
    double min;
    double max;
    bool logarithmic;
    bool in_sigma;

    /// Whether a change rebuilds the stage.
    bool is_whole() const { return spec->type == ParamType::Integer || spec->type == ParamType::Choice; }
    bool is_strength() const
    {
        return spec->type == ParamType::Strength || spec->type == ParamType::Strengths;
    }

    /// On the knob's own scale, where 1 is a doubling, or else a quarter of the range.
    double position(double value) const;
    /// The nearest value that is allowed, and that a person would type.
    double value_at(double position) const;
    /// `steps` further on that scale. An integer moves to its neighbour in that direction.
    double moved(double value, double steps) const;
};

/// What can be searched in some stages, as their tables tell.
class Knobs {
public:
    /// One knob, or a luma knob and its chroma twin, which a single trial can score together.
    using Group = std::vector<size_t>;

    /// Each of `kept` names a stage, or a "stage.parameter", to leave alone. Throws a UsageError for any
    /// other.
    Knobs(Stages stages, double gain, std::span<const std::string> kept = {});

    const Knob& operator[](size_t index) const { return knobs_[index]; }
    size_t size() const { return knobs_.size(); }
    const std::vector<Group>& groups() const { return groups_; }

    Setting start() const;
    Stages stages(const Setting& setting) const;

private:
    void add(const Knob& knob);

    Stages stages_;
    std::vector<Knob> knobs_;
    std::vector<Group> groups_;
};

} // namespace ungrain::autotune
