#include "tests/kernels/reference/temporal.h"

#include <cmath>
#include <numbers>
#include <numeric>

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

} // namespace

Temporal::Temporal(const Params& params) : params_(params), spacing_(spacing_of(params)), finder_(spacing_) {}

double Temporal::predict(int plane, int x, int y) const
{
    if (spacing_ == 0)
        return history_[plane](x, y);
    const double scale = plane ? 2 : 1;
    const auto moved = [&](int col, int row) {
        return interpolate(history_[plane], x + nearest(vectors_.x(col, row) / scale) / 16.0,
                           y + nearest(vectors_.y(col, row) / scale) / 16.0);
    };
    // The sample's centre, on the grid of vectors.
    const double across = (x + 0.5) * scale / spacing_;
    const double down = (y + 0.5) * scale / spacing_;
    if (spacing_ == 16)
        return moved(nearest(across), nearest(down));
    const auto col = static_cast<int>(std::floor(across));
    const auto row = static_cast<int>(std::floor(down));
    return std::lerp(std::lerp(moved(col, row), moved(col + 1, row), across - col),
                     std::lerp(moved(col, row + 1), moved(col + 1, row + 1), across - col), down - row);
}

bool Temporal::is_cut(const Samples& luma, const Field& field) const
{
    const Amount& strength = params_.amount("luma");
    int in_place = 0;
    int moved = 0;
    for (int probe = 0; probe < 256; ++probe) {
        const int x = (2 * (probe % 16) + 1) * luma.size.width / 32;
        const int y = (2 * (probe / 16) + 1) * luma.size.height / 32;
        const auto shift = [&](const Samples& vectors) {
            return spacing_ ? nearest(vectors(nearest(1.0 * x / spacing_), nearest(1.0 * y / spacing_)) / 16)
                            : 0;
        };
        const Block now = cut_block(std::cref(luma), x, y);
        const auto differs = [&](int dx, int dy) {
            const Block before = cut_block(std::cref(history_[0]), x + dx, y + dy);
            const double change =
                (std::reduce(now.begin(), now.end()) - std::reduce(before.begin(), before.end())) / 16;
            return std::abs(change) > 4 + 3 * field.at(strength, x, y, field.band(0, 0)) / 4;
        };
        in_place += differs(0, 0);
        moved += differs(shift(vectors_.x), shift(vectors_.y));
    }
    return in_place > 160 && moved > 85;
}

void Temporal::blend(const Picture& picture, std::initializer_list<int> planes, const Amount& strength,
                     Field& field, Samples& left)
{
    const auto count = static_cast<double>(planes.size());
    const double cell = 4 * count; // In luma samples.
    const auto moved_left = [&](int col, int row) {
        if (spacing_ == 0)
            return left(col, row);
        const int i = nearest((col + 0.5) * cell / spacing_);
        const int j = nearest((row + 0.5) * cell / spacing_);
        return left(col + nearest(vectors_.x(i, j) / 16 / cell), row + nearest(vectors_.y(i, j) / 16 / cell));
    };
    const auto sigma = [&](int col, int row) {
        return field.at(strength, 4 * col, 4 * row, 1) * std::sqrt(1 + moved_left(col, row));
    };
    const auto cap = [&](int col, int row) {
        const double frames = params_.real("frames");
        return frames == 1 ? 0 : 1 / (1 + moved_left(col, row) + 1 / (frames * (frames - 1)));
    };
    const Shrinkage shrinkage{.origin = 1 + 1.05 / params_.real("tolerance"),
                              .slope = 0.09 / params_.real("tolerance"),
                              .own = 2,
                              .all = 0.5,
                              .effort = params_.integer("effort"),
                              .bands = bands_of(field, strength, 0),
                              .sigma = sigma,
                              .cap = cap};

    Samples next_left(field.map.size, 1);
    for (const int plane : planes) {
        constexpr int kReach = 8;
        const Samples& in = picture[plane];
        const Samples difference =
            generate({in.size.width + 2 * kReach, in.size.height + 2 * kReach}, [&](int x, int y) {
                return in(x - kReach, y - kReach) - predict(plane, x - kReach, y - kReach);
            });
        const Found found =
            find_noise([&](int x, int y) { return difference(x + kReach, y + kReach); }, in.size, shrinkage);
        history_[plane] = generate(
            in.size, [&](int x, int y) { return std::clamp(in(x, y) - found.noise(x, y), 0.0, 255.0); });
        next_left = generate(next_left.size,
                             [&](int x, int y) { return next_left(x, y) - found.share(x, y) / count; });
    }
    left = next_left;
    field.map = generate(left.size, [&](int x, int y) { return field.map(x, y) * std::sqrt(left(x, y)); });
}

Picture Temporal::filter(const Picture& picture, Fields& noise)
{
    const bool first = history_[0].values.empty();
    if (spacing_ > 0)
        vectors_ = finder_.find(picture[0], first ? nullptr : &history_[0]);
    if (first || is_cut(picture[0], noise.luma)) {
        luma_left_ = chroma_left_ = Samples({1, 1}, 1);
        return history_ = picture;
    }
    blend(picture, {0}, params_.amount("luma"), noise.luma, luma_left_);
    blend(picture, {1, 2}, params_.amount("chroma"), noise.chroma, chroma_left_);
    return history_;
}

} // namespace ungrain::test::reference
