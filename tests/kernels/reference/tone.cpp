#include <cmath>
#include <optional>

#include "tests/kernels/reference/night.h"

namespace ungrain::test::reference {
namespace {

Samples nodes_of(const Samples& plane)
{
    return generate({divide_up(plane.size.width, 16) + 1, divide_up(plane.size.height, 16) + 1},
                    [&](int col, int row) {
                        double sum = 0;
                        for (int k = 0; k < 256; ++k)
                            sum += plane(16 * col - 8 + k % 16, 16 * row - 8 + k / 16);
                        return std::round(sum / 4) / 64;
                    });
}

Samples debanded(const Samples& plane, double most)
{
    const Samples nodes = nodes_of(plane);
    const Samples smooth = generate(nodes.size, [&](int x, int y) {
        double sum = 0;
        double count = 0;
        for (int j = -2; j <= 2; ++j)
            for (int i = -2; i <= 2; ++i)
                if (std::abs(i) <= std::min(x, nodes.size.width - 1 - x) &&
                    std::abs(j) <= std::min(y, nodes.size.height - 1 - y) &&
                    std::abs(nodes(x + i, y + j) + nodes(x - i, y - j) - 2 * nodes(x, y)) < 2) {
                    sum += nodes(x + i, y + j);
                    ++count;
                }
        return sum / count;
    });
    return generate(plane.size, [&](int x, int y) {
        const auto along = [&](int row) {
            return std::lerp(smooth(x / 16, row), smooth(x / 16 + 1, row), (x % 16 + 0.5) / 16);
        };
        const double off = std::lerp(along(y / 16), along(y / 16 + 1), (y % 16 + 0.5) / 16) - plane(x, y);
        const double reach = std::clamp(1.5 - std::abs(off), 0.0, most);
        return plane(x, y) + std::clamp(off, -reach, reach);
    });
}

struct Comparison {
    int bin;
    double now, before;
};

/// In stops.
std::optional<double> change_of_light(std::vector<Comparison> nodes)
{
    if (nodes.empty())
        return std::nullopt;
    std::ranges::sort(nodes, {}, &Comparison::bin);
    const auto quartile = [&](size_t which) { return nodes[(which * nodes.size() - 1) / 4].bin; };
    const int median = quartile(2);
    const int spread = std::min(median - quartile(1), quartile(3) - median);
    if (median == 0 || median == 255 || spread > 48)
        return std::nullopt;
    double now = 0;
    double before = 0;
    for (const Comparison& node : nodes)
        if (std::abs(node.bin - median) <= 6 * spread + 2) {
            now += node.now;
            before += node.before;
        }
    return std::log2(now / before);
}

double brightened(double in, double gain, double gamma)
{
    double out = gain * std::abs(in);
    if (gain > 1 && out > 0.7) {
        const double over = (out - 0.7) / 0.3;
        out = 0.7 + 0.3 * over / (1 + over * (1 - 0.3 / (gain - 0.7)));
    }
    return std::copysign(std::pow(out, 1 / gamma), in);
}

} // namespace

Picture Tone::next(const Input& in)
{
    const bool full = in.color.range == Range::Full;
    const double black = full ? 0 : 16;
    const double range = full ? 255 : 219;
    const double most_gain = in.params.real("gain");
    const double gamma = in.params.real("gamma");
    const bool fresh = last_nodes_.values.empty();

    const Samples nodes = nodes_of(in.picture[0]);
    const size_t stride = (nodes.values.size() + 2047) / 2048;
    const size_t count = nodes.values.size() / stride;
    std::vector<Comparison> compared;
    double level = 0;
    for (size_t i = 0; i < count * stride; i += stride) {
        const double now = nodes.values[i] - black;
        const double before = fresh ? 0 : last_nodes_.values[i] - black;
        level += std::log2(std::max(now, 1.0) / range) / static_cast<double>(count);
        if (std::min(now, before) >= 1 && std::max(now, before) <= range - 4)
            compared.push_back(
                {std::clamp(static_cast<int>(128 + 768 * (now - before) / (now + before)), 0, 255), now,
                 before});
    }
    last_nodes_ = nodes;

    const std::optional change = change_of_light(compared);
    if (change) {
        const double off = level - level_ - *change;
        level_ += *change + std::copysign(square(std::max(std::abs(off) - 0.35, 0.0)), off) / 256;
    } else {
        level_ = level;
    }
    frames_ = std::min(frames_ + 1, change ? 64.0 : 5.0);
    steadying_ = std::clamp((steadying_ - change.value_or(0)) * (1 - 1 / frames_), -0.35, 0.35);
    const double steadying = in.params.flag("deflicker") ? steadying_ : 0;
    const double wanted =
        std::min(std::max(gamma * std::log2(0.35) - level_ - steadying, 0.0), std::log2(most_gain));
    gain_ = std::lerp(gain_, wanted, fresh ? 1 : 1.0 / 32);
    const double gain = in.params.flag("auto") ? std::min(std::exp2(gain_), most_gain) : most_gain;

    const auto above_black = [&](double code) {
        return range * brightened(std::exp2(steadying) * (code - black) / range, gain, gamma);
    };
    const double most = std::clamp(16 * brightened(1.0 / 16, gain, gamma) - 1, 0.0, 1.0) / 2;
    Picture out{debanded(in.picture[0], most), debanded(in.picture[1], most), debanded(in.picture[2], most)};
    for (double& value : out[0].values) {
        const double code = std::floor(value);
        value = std::min(black + std::lerp(above_black(code), above_black(code + 1), value - code),
                         std::max(black + range, value));
    }
    const Samples luma = half_size(in.picture[0], 1);
    for (int i = 1; i < 3; ++i)
        out[i] = generate(luma.size, [&](int x, int y) {
            const double code = std::max(std::round(luma(x, y)), black + 4);
            const double colour = out[i](x, y) - 128;
            const double reach = std::max(std::abs(colour), full ? 128.0 : 112.0);
            return 128 +
                   std::clamp(colour * std::min(above_black(code) / (code - black), 31.25), -reach, reach);
        });
    return out;
}

} // namespace ungrain::test::reference
