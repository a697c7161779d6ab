#include "tests/kernels/reference/temporal.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "kernels/weights/large.h"
#include "kernels/weights/medium.h"
#include "kernels/weights/small.h"
#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

/// For the samples from 2 before to 3 after a place `fraction` past a sample.
std::array<double, 6> lanczos(double fraction)
{
    const auto sinc = [](double x) {
        return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
    };
    std::array<double, 6> taps{};
    double total = 0;
    for (int i = 0; i < 6; ++i)
        total += taps[i] = sinc(i - 2 - fraction) * sinc((i - 2 - fraction) / 3);
    for (double& tap : taps)
        tap /= total;
    return taps;
}

double interpolate(const Samples& plane, double x, double y)
{
    const auto left = static_cast<int>(std::floor(x));
    const auto top = static_cast<int>(std::floor(y));
    const auto across = lanczos(x - left);
    const auto down = lanczos(y - top);
    double sum = 0;
    for (int j = 0; j < 6; ++j)
        for (int i = 0; i < 6; ++i)
            sum += across[i] * down[j] * plane(left + i - 2, top + j - 2);
    return sum;
}

int spacing_of(const Params& params)
{
    const auto& motion = std::get<std::string>(params.get("motion"));
    return motion == "none" ? 0 : motion == "blocks" ? 16 : 8;
}

/// One sample of a plane that has been moved. `scale` is 2 for chroma.
double predict(const Samples& plane, double scale, const Vectors& vectors, int spacing, int x, int y)
{
    if (spacing == 0)
        return plane(x, y);
    const auto moved = [&](int col, int row) {
        return interpolate(plane, x + nearest(vectors.x(col, row) / scale) / 16.0,
                           y + nearest(vectors.y(col, row) / scale) / 16.0);
    };
    // The sample's centre, on the grid of vectors.
    const double across = (x + 0.5) * scale / spacing;
    const double down = (y + 0.5) * scale / spacing;
    if (spacing == 16)
        return moved(nearest(across), nearest(down));
    const auto col = static_cast<int>(std::floor(across));
    const auto row = static_cast<int>(std::floor(down));
    return std::lerp(std::lerp(moved(col, row), moved(col + 1, row), across - col),
                     std::lerp(moved(col, row + 1), moved(col + 1, row + 1), across - col), down - row);
}

/// The whole plane, and as far around it as the texture is surveyed.
Signal prediction(const Samples& plane, double scale, const Vectors& vectors, int spacing)
{
    constexpr int kBorder = 8;
    const Samples padded =
        generate({plane.size.width + 2 * kBorder, plane.size.height + 2 * kBorder}, [&](int x, int y) {
            return std::clamp(predict(plane, scale, vectors, spacing, x - kBorder, y - kBorder), 0.0, 255.0);
        });
    return [padded](int x, int y) { return padded(x + kBorder, y + kBorder); };
}

/// The network's input at a corner: 0 at rest, at most 1.5, and halfway if motion is not searched.
double speed(double scale, const Vectors& vectors, int spacing, int col, int row)
{
    if (spacing == 0)
        return 0.75;
    const int i = nearest(4 * col * scale / spacing);
    const int j = nearest(4 * row * scale / spacing);
    const double samples = (std::abs(vectors.x(i, j)) + std::abs(vectors.y(i, j))) / 16 / scale;
    return std::min(quick_log2(1 + 4 * samples), 3.0) / 2;
}

// The outputs that follow the rule's.
constexpr size_t kTrust = 9;
constexpr size_t kMemory = 10;

Network temporal_judge(int effort, bool chroma, bool is_ahead)
{
    using namespace weights;
    const auto& large = is_ahead ? kAheadLarge : kTemporalLarge;
    return judge_for(effort, {kTemporalSmall[chroma], kTemporalMedium[chroma], large[chroma]}, kMemory + 2);
}

} // namespace

Temporal::Temporal(const Params& params) : params_(params), spacing_(spacing_of(params)), finder_(spacing_) {}

bool Temporal::is_cut(const Samples& luma, const Samples& other, const Vectors& vectors,
                      const Field& field) const
{
    const Amount& strength = params_.amount("luma");
    int in_place = 0;
    int moved = 0;
    for (int probe = 0; probe < 256; ++probe) {
        const int x = (2 * (probe % 16) + 1) * luma.size.width / 32;
        const int y = (2 * (probe / 16) + 1) * luma.size.height / 32;
        const auto shift = [&](const Samples& along) {
            return spacing_ ? nearest(along(nearest(1.0 * x / spacing_), nearest(1.0 * y / spacing_)) / 16)
                            : 0;
        };
        const Block now = cut_block(std::cref(luma), x, y);
        const auto differs = [&](int dx, int dy) {
            const Block before = cut_block(std::cref(other), x + dx, y + dy);
            const double change =
                (std::reduce(now.begin(), now.end()) - std::reduce(before.begin(), before.end())) / 16;
            return std::abs(change) >
                   4 + 3 * field.at(strength, x, y, field.band(0, 0) * field.overall()) / 4;
        };
        in_place += differs(0, 0);
        moved += differs(shift(vectors.x), shift(vectors.y));
    }
    return in_place > 160 && moved > 85;
}

Temporal::State Temporal::blend(Picture& picture, bool chroma, const Partner& partner, const Fields& noise)
{
    const Amount& strength = params_.amount(chroma ? "chroma" : "luma");
    const Field& field = chroma ? noise.chroma : noise.luma;
    const State& state = chroma ? chroma_ : luma_;
    const std::span planes = std::span(picture).subspan(chroma, chroma ? 2 : 1);
    const double scale = chroma ? 2 : 1;

    std::vector<Samples> differences;
    std::vector<Signal> cleaner;
    for (size_t i = 0; i < planes.size(); ++i) {
        const Signal other = prediction(partner.picture[chroma + i], scale, partner.vectors, spacing_);
        differences.push_back(
            generate(planes[i].size, [&](int x, int y) { return planes[i](x, y) - other(x, y); }));
        cleaner.push_back(partner.is_ahead ? Signal(planes[i]) : other);
    }
    // The next frame is always judged by the large network, and blended in as many grids as the history.
    const int effort = params_.integer("effort");
    const int judge_effort = partner.is_ahead ? 3 : effort;
    const auto sigma = [&](int col, int row) {
        const auto [cols, rows] = field.map.size;
        const bool at_border =
            std::min(col, cols - col) < 2 || std::min(row, rows - row) < (judge_effort < 3 ? 3 : 2);
        return field.at(strength, 4 * col, 4 * row, 1) * std::sqrt(1 + state.left(col, row)) *
               (at_border ? 1.15 : 1);
    };
    const Network judge = temporal_judge(judge_effort, chroma, partner.is_ahead);
    const Lapped lapped(differences, sigma, bands_of(field, strength, 0), true);

    const Size cells = field.map.size;
    State next{Samples(cells), {Samples(cells), Samples(cells)}};
    const auto rule_at = [&](int col, int own_row) {
        const int row = lapped.judged_row(own_row, judge_effort);
        const double left = state.left(col, row);
        Values inputs = lapped.features(col, row, judge_effort > 1);
        append(inputs, lapped.drifts(col, row));
        append(inputs, {quick_log2(left) / 2 + 1, state.memory[0](col, row), state.memory[1](col, row)});
        if (judge_effort > 1)
            append(inputs, lapped.texture(cleaner, col, row));
        inputs.push_back(speed(scale, partner.vectors, spacing_, col, row));

        Rule rule{judge(inputs), row, 1 / params_.real("tolerance"),
                  std::min(partner.is_ahead ? 2 * left / (1 + 2 * left) : 1 / (1 + left), partner.limit)};
        if (col < cells.width && own_row < cells.height) {
            const double taken =
                rule.cap * std::clamp(1 + rule.sternness * (rule.outputs[kTrust] - 0.2), 0.0, 1.0);
            next.left.at(col, own_row) = partner.is_ahead ? square(1 - taken) * left + square(taken)
                                                          : square(1 - taken) + square(taken) * left;
            for (size_t i = 0; i < next.memory.size() && partner.limit > 0; ++i)
                next.memory[i].at(col, own_row) = std::clamp(rule.outputs[kMemory + i], -1.0, 1.0);
        }
        return rule;
    };
    const std::vector<Samples> found = lapped.find_noise(effort, rule_at);
    for (size_t i = 0; i < planes.size(); ++i)
        planes[i] = generate(planes[i].size, [&](int x, int y) {
            return std::clamp(planes[i](x, y) - found[i](x, y), 0.0, 255.0);
        });
    (chroma ? noise_left_.chroma : noise_left_.luma) =
        Field{field.noise, generate(cells, [&](int x, int y) {
                  return field.map(x, lapped.judged_row(y, judge_effort)) * std::sqrt(next.left(x, y));
              })};
    return next;
}

Picture Temporal::filter(const Picture& picture, const Fields& noise)
{
    constexpr int kMostRepeats = 64;
    const bool first = history_[0].values.empty();
    const Vectors vectors =
        spacing_ > 0 ? finder_.find(picture[0], first ? nullptr : &history_[0]) : Vectors{};
    repeats_ = std::exchange(last_input_, picture) == picture ? repeats_ + 1 : 0;
    if (repeats_ > 0 && repeats_ <= kMostRepeats)
        return history_;

    const bool forget = first || is_cut(picture[0], history_[0], vectors, noise.luma);
    const Partner partner{first ? picture : history_, vectors, false,
                          forget ? 0 : 1 - 1 / params_.real("frames")};
    Picture result = picture;
    luma_ = blend(result, false, partner, noise);
    chroma_ = blend(result, true, partner, noise);
    return history_ = result;
}

Picture Temporal::look_ahead(const Picture& blended, const Picture& next, const Fields& noise)
{
    Vectors vectors;
    if (spacing_ > 0) {
        // This starts afresh. The kernel also tries its last vectors, which may lead to other matches.
        MotionFinder finder(spacing_);
        finder.find(next[0], nullptr);
        vectors = finder.find(blended[0], &next[0]);
    }
    const bool useless = next == last_input_ || is_cut(blended[0], next[0], vectors, noise.luma);
    Picture result = blended;
    for (const bool chroma : {false, true})
        blend(result, chroma, {next, vectors, true, useless ? 0.0 : 1.0}, noise);
    return result;
}

} // namespace ungrain::test::reference
