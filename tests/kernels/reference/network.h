#pragma once

// The networks of kernels/weights/, as tools/train/network.py defines them.

#include <span>
#include <vector>

namespace ungrain::test::reference {

using Values = std::vector<double>;

inline void append(Values& values, const Values& more)
{
    values.insert(values.end(), more.begin(), more.end());
}

/// Exact at the powers of two, and straight between them.
double quick_log2(double value);

struct Network {
    std::span<const float> weights;
    size_t width, middle_layers, outputs;
    bool shortcut = false; ///< The inputs also reach the outputs directly.

    /// Throws unless the layers have exactly as many weights as there are.
    Values operator()(const Values& inputs) const;
};

} // namespace ungrain::test::reference
