#include "tests/kernels/reference/network.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace ungrain::test::reference {

double quick_log2(double value)
{
    const int whole = std::ilogb(value);
    return whole + std::ldexp(value, -whole) - 1;
}

Values Network::operator()(const Values& inputs) const
{
    if (weights.size() != (1 + inputs.size() + middle_layers * (1 + width)) * width +
                              (1 + width + (shortcut ? inputs.size() : 0)) * outputs)
        throw std::logic_error("the weights are those of another network");
    auto weight = weights.begin();
    const auto add_rows = [&](const Values& in, Values sums) {
        for (const double value : in)
            for (double& sum : sums)
                sum += value * *weight++;
        return sums;
    };
    // The first row holds the biases.
    const auto layer = [&](const Values& in, size_t count) {
        return add_rows(in, add_rows({1}, Values(count)));
    };

    Values hidden(width);
    for (size_t n = 0; n <= middle_layers; ++n) {
        const Values next = layer(n == 0 ? inputs : hidden, width);
        for (size_t i = 0; i < width; ++i)
            hidden[i] += std::max(next[i], 0.0);
    }
    const Values out = layer(hidden, outputs);
    return shortcut ? add_rows(inputs, out) : out;
}

} // namespace ungrain::test::reference
