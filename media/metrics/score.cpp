#include "media/metrics/score.h"

#include <cmath>
#include <limits>
#include <vector>

namespace ungrain {
namespace {

/// A window is 2x2 blocks, so each block's sums serve four windows.
constexpr int kBlock = 4;
constexpr double kCount = 4 * kBlock * kBlock;

// The paper's (0.01 * 255)^2 and (0.03 * 255)^2, scaled as in FFmpeg: by 64, and by 64 * 63, then rounded.
// To match the sums, the first would need 64 * 64; it stays so that the figures can be compared.
constexpr double kC1 = 416;
constexpr double kC2 = 235963;

struct Sums {
    int a = 0;
    int b = 0;
    int squares = 0; ///< Of both.
    int products = 0;

    Sums operator+(const Sums& other) const
    {
        return {a + other.a, b + other.b, squares + other.squares, products + other.products};
    }
};

Sums sum_block(const Samples& a, const Samples& b, int left, int top)
{
    Sums sums;
    for (int y = top; y < top + kBlock; ++y) {
        for (int x = left; x < left + kBlock; ++x) {
            const int p = a.at(x, y);
            const int q = b.at(x, y);
            sums = sums + Sums{p, q, p * p + q * q, p * q};
        }
    }
    return sums;
}

double similarity(const Sums& window)
{
    const double a = window.a;
    const double b = window.b;
    const double variances = kCount * window.squares - a * a - b * b;
    const double covariance = kCount * window.products - a * b;
    return (2 * a * b + kC1) * (2 * covariance + kC2) / ((a * a + b * b + kC1) * (variances + kC2));
}

class Mean {
public:
    void add(const Score& score, double weight = 1)
    {
        mse_ += weight * score.mse;
        ssim_ += weight * score.ssim.value_or(0);
        has_ssim_ = has_ssim_ && score.ssim;
        weight_ += weight;
    }

    Score result() const
    {
        return {mse_ / weight_, has_ssim_ ? std::optional(ssim_ / weight_) : std::nullopt};
    }

private:
    double mse_ = 0;
    double ssim_ = 0;
    bool has_ssim_ = true;
    double weight_ = 0;
};

double mean_squared_error(const Samples& a, const Samples& b)
{
    int64_t total = 0;
    for (int y = 0; y < a.size.height; ++y) {
        for (int x = 0; x < a.size.width; ++x) {
            const int64_t difference = a.at(x, y) - b.at(x, y);
            total += difference * difference;
        }
    }
    return static_cast<double>(total) / static_cast<double>(a.size.area());
}

} // namespace

std::optional<double> ssim(const Samples& a, const Samples& b)
{
    const Size blocks{a.size.width / kBlock, a.size.height / kBlock};
    if (blocks.width < 2 || blocks.height < 2)
        return std::nullopt;

    std::vector<Sums> above(blocks.width);
    std::vector<Sums> below(blocks.width);
    double total = 0;
    for (int row = 0; row < blocks.height; ++row) {
        above.swap(below);
        for (int column = 0; column < blocks.width; ++column)
            below[column] = sum_block(a, b, column * kBlock, row * kBlock);
        for (int column = 1; row > 0 && column < blocks.width; ++column)
            total += similarity(above[column - 1] + above[column] + below[column - 1] + below[column]);
    }
    return total / ((blocks.width - 1) * (blocks.height - 1));
}

double Score::psnr() const
{
    return mse > 0 ? 10 * std::log10(255 * 255 / mse) : std::numeric_limits<double>::infinity();
}

Scores score(const HostPicture& a, const HostPicture& b)
{
    Scores scores;
    Mean all;
    for (size_t i = 0; i < a.size(); ++i) {
        scores.planes[i] = {mean_squared_error(a[i], b[i]), ssim(a[i], b[i])};
        all.add(scores.planes[i], static_cast<double>(a[i].size.area()));
    }
    scores.all = all.result();
    return scores;
}

Scores mean(std::span<const Scores> frames)
{
    std::array<Mean, 3> planes;
    Mean all;
    for (const Scores& frame : frames) {
        for (size_t i = 0; i < planes.size(); ++i)
            planes[i].add(frame.planes[i]);
        all.add(frame.all);
    }
    return {{planes[0].result(), planes[1].result(), planes[2].result()}, all.result()};
}

} // namespace ungrain
