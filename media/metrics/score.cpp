#include "media/metrics/score.h"

#include <cmath>
#include <limits>

#include "media/metrics/ssim.h"

namespace ungrain {
namespace {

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
