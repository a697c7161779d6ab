#include "tests/kernels/reference/noise_meter.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/weights/meter.h"
#include "tests/kernels/reference/lapped.h"
#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

using Patch = NoiseMeter::Patch;

constexpr std::array kMembers{2, 3, 4, 6}; ///< How many coefficients each band has.

/// The level in each of the eight bands, over the planes of a patch.
Values band_levels(const std::vector<Samples>& planes)
{
    Values energy(8);
    const auto add = [&](const Samples& samples, int x, int y, double weight, int first_band) {
        const Block coefficients = transform(cut_block(std::cref(samples), x, y));
        for (int k = 1; k < 16; ++k) {
            const int band = std::min(k / 4 + k % 4, 4) - 1;
            energy[first_band + band] += weight * square(coefficients[k]) / kMembers[band];
        }
    };
    for (const Samples& plane : planes) {
        for (int i = 0; i < 4; ++i)
            add(plane, 4 * (i % 2), 4 * (i / 2), 0.25, 0);
        add(half_size(plane, 2), 0, 0, 1, 4);
    }
    for (double& value : energy)
        value = quick_log2(value / static_cast<double>(planes.size()) + 0.04) / 2;
    return energy;
}

double weight_of(double output)
{
    return std::exp2(10 * output / (2 + std::abs(output)));
}

double weight(const Patch& patch)
{
    return weight_of(patch.outputs[1]);
}

double unweighted(const Patch& /*patch*/)
{
    return 1;
}

double level_of(const Patch& patch)
{
    return patch.level;
}

auto output(size_t index)
{
    return [index](const Patch& patch) { return patch.outputs[index]; };
}

using Measure = std::function<double(const Patch&)>;

double mean_of(const std::vector<Patch>& patches, const Measure& value, const Measure& by)
{
    double sum = 0;
    double total = 0;
    for (const Patch& patch : patches) {
        sum += by(patch) * value(patch);
        total += by(patch);
    }
    return sum / total;
}

/// The level by brightness. Each bin also takes in an eighth of its neighbours, and so on.
Values curve_of(const std::vector<Patch>& patches)
{
    Values curve;
    for (int bin = 0; bin < 8; ++bin)
        curve.push_back(mean_of(patches, level_of, [&](const Patch& patch) {
            double share = 0;
            for (int other = 0; other < 8; ++other)
                share += std::ldexp(patch.bins[other], -3 * std::abs(other - bin));
            return share * weight(patch);
        }));
    return curve;
}

double read_curve(const Values& curve, const Patch& patch)
{
    return std::inner_product(curve.begin(), curve.end(), patch.bins.begin(), 0.0);
}

} // namespace

NoiseMeter::NoiseMeter(Size frame, bool chroma) : chroma_(chroma)
{
    // A plane too small to measure has the noise of rounding.
    noise_.sigma.fill(std::sqrt(1 / 12.0F));
    const Size plane = chroma ? frame.half() : frame;
    const Size all{plane.width / 8, plane.height / 8};
    const double thinning = std::max(std::sqrt(static_cast<double>(all.area()) / (chroma ? 400 : 1600)), 1.0);
    const auto cols = static_cast<int>(std::ceil(all.width / thinning));
    const auto rows = static_cast<int>(std::ceil(all.height / thinning));
    factors_ = Samples({cols, rows});
    for (int row = 0; row < rows; ++row)
        for (int col = 0; col < cols; ++col)
            patches_.push_back(
                {(2 * col + 1) * all.width / (2 * cols) * 8, (2 * row + 1) * all.height / (2 * rows) * 8});
}

std::vector<Samples> NoiseMeter::cut(const Picture& picture, const Patch& patch) const
{
    std::vector<Samples> planes;
    for (const Samples& plane : std::span(picture).subspan(chroma_, chroma_ ? 2 : 1))
        planes.push_back(generate({8, 8}, [&](int x, int y) { return plane(patch.x + x, patch.y + y); }));
    return planes;
}

/// The sum under a pyramid whose peak is 1.
double NoiseMeter::nearby(int patch, int radius, const Measure& value) const
{
    const auto [cols, rows] = factors_.size;
    const auto tap = [&](int distance) { return 1 - std::abs(distance) / (radius + 1.0); };
    const int col = patch % cols;
    const int row = patch / cols;
    double sum = 0;
    for (int y = std::max(row - radius, 0); y <= std::min(row + radius, rows - 1); ++y)
        for (int x = std::max(col - radius, 0); x <= std::min(col + radius, cols - 1); ++x)
            sum += tap(x - col) * tap(y - row) * value(patches_[y * cols + x]);
    return sum;
}

void NoiseMeter::judge_alone(const Picture& picture, Patch& patch) const
{
    const std::vector<Samples> now = cut(picture, patch);
    const Values own = band_levels(now);
    const double level = (own[0] + own[1] + own[2] + own[3]) / 4;
    patch.features = own;
    if (frames_ > 0) {
        std::vector<Samples> differences;
        for (size_t i = 0; i < now.size(); ++i)
            differences.push_back(generate({8, 8}, [&](int x, int y) {
                return (now[i](x, y) - patch.samples[i](x, y)) / std::numbers::sqrt2;
            }));
        const Values change = band_levels(differences);
        if (frames_ == 1)
            patch.slow = change;
        for (size_t band = 0; band < change.size(); ++band)
            patch.slow[band] = std::lerp(patch.slow[band], change[band], 0.3);
        append(patch.features, change);
        append(patch.features, patch.slow);
    }
    for (double& feature : patch.features)
        feature -= level;
    patch.features.resize(24);
    append(patch.features, {frames_ > 0 ? 1.0 : 0.0, level / 2 - 1});
    patch.samples = now;

    const Samples luma = !chroma_ ? now[0] : generate({4, 4}, [&](int x, int y) {
        return picture[0](2 * patch.x + 1 + 4 * x, 2 * patch.y + 1 + 4 * y);
    });
    const double brightness =
        std::reduce(luma.values.begin(), luma.values.end()) / static_cast<double>(luma.values.size());
    patch.bins.clear();
    for (int bin = 0; bin < 8; ++bin)
        patch.bins.push_back(std::max(1 - std::abs(std::clamp(brightness - 16, 0.0, 224.0) / 32 - bin), 0.0));

    patch.outputs = Network{weights::kMeterFirst[chroma_], 16, 2, 16, true}(patch.features);
    patch.level = level + patch.outputs[0];
}

void NoiseMeter::judge_together()
{
    const double trusted = mean_of(patches_, level_of, weight);
    Values frame{trusted - mean_of(patches_, level_of, unweighted)};
    for (size_t note = 2; note < 8; ++note)
        frame.push_back(mean_of(patches_, output(note), note < 5 ? weight : unweighted));
    const Values curve = curve_of(patches_);

    int index = 0;
    for (Patch& patch : patches_) {
        const double around =
            nearby(index, 1, [](const Patch& other) { return weight(other) * other.level; }) /
            nearby(index, 1, weight);
        append(patch.features,
               {patch.level - trusted, patch.level - read_curve(curve, patch), patch.level - around});
        append(patch.features, frame);
        ++index;
    }
    for (Patch& patch : patches_) {
        patch.outputs = Network{weights::kMeterSecond[chroma_], 16, 2, 16, true}(patch.features);
        patch.level += patch.outputs[0];
    }
}

void NoiseMeter::update_noise()
{
    Values bands;
    for (size_t band = 0; band < 8; ++band)
        bands.push_back(std::exp2(std::clamp(mean_of(patches_, output(8 + band), weight), -8.0, 8.0)));
    // The first four bands are scaled to an RMS of 1.
    double power = 0;
    for (size_t band = 0; band < kMembers.size(); ++band)
        power += kMembers[band] * square(bands[band]) / 15;
    Values sigma = curve_of(patches_);
    // In a first frame, luma's level rises only slowly with brightness, from the second bin on.
    for (size_t i = 2; i < 8 && frames_ == 0 && !chroma_; ++i)
        sigma[i] = std::min(sigma[i], sigma[i - 1] + 0.05);
    Values octaves;
    for (size_t i = 0; i < 8; ++i) {
        bands[i] /= std::sqrt(power);
        sigma[i] = std::clamp(std::exp2(sigma[i]) * std::sqrt(power), 0.05, 255.0);
        octaves.push_back(std::log2(sigma[i] / noise_.sigma[i]));
    }

    // From the third frame on, the larger a change is the sooner it is followed.
    const double change = mean_of(
        patches_, [&](const Patch& patch) { return read_curve(octaves, patch); }, weight);
    const double pace = frames_ < 2 ? 1 : std::clamp(4 * std::abs(change), 0.2, 1.0);
    for (size_t i = 0; i < 8; ++i) {
        noise_.sigma[i] = static_cast<float>(std::lerp(noise_.sigma[i], sigma[i], pace));
        noise_.bands[i] = static_cast<float>(std::lerp(noise_.bands[i], bands[i], pace));
    }
}

void NoiseMeter::update_factors()
{
    const Values curve = curve_of(patches_);
    for (Patch& patch : patches_) {
        const double evidence = weight_of(patch.outputs[2] - 0.5);
        patch.excess = 0.75 * patch.excess + evidence * (patch.level - read_curve(curve, patch));
        patch.evidence = 0.75 * patch.evidence + evidence;
    }
    // In a first frame, light noise that a camera has filtered is taken to be stronger, above all near
    // detail.
    Values bands;
    for (size_t band = 0; band < kMembers.size(); ++band)
        bands.push_back(mean_of(patches_, output(8 + band), weight));
    const double filtered = frames_ == 0 ? std::clamp(bands[0] - bands[3] - 0.5, 0.0, 1.0) : 0;
    const auto detail = [&](const Patch& patch) {
        const double own = 2 * (patch.features[25] + 1);
        return std::clamp(own - read_curve(curve, patch) - std::reduce(bands.begin(), bands.end()) / 4, 0.0,
                          3.0);
    };
    factors_ = generate(factors_.size, [&](int col, int row) {
        const int index = row * factors_.size.width + col;
        const double excess = nearby(index, 2, &Patch::excess) / (1 + nearby(index, 2, &Patch::evidence));
        const double spared = std::min(0.8 * nearby(index, 2, detail) / nearby(index, 2, unweighted), 1.0);
        const double light = std::clamp(2.6 - read_curve(curve, patches_[index]), 0.0, 1.0);
        return std::exp2(std::clamp(excess, -1.5, 1.5) + filtered * light * (spared + (chroma_ ? 0 : 0.3)));
    });
}

void NoiseMeter::measure(const Picture& picture)
{
    if (std::ranges::all_of(patches_,
                            [&](const Patch& patch) { return cut(picture, patch) == patch.samples; }))
        return;
    for (Patch& patch : patches_)
        judge_alone(picture, patch);
    judge_together();
    update_noise();
    update_factors();
    ++frames_;
}

} // namespace ungrain::test::reference
