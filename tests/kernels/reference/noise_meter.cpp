#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "tests/kernels/reference/lapped.h"
#include "tests/kernels/reference/noise.h"
#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {
namespace {

using Eight = std::array<double, 8>;

struct Patch {
    Eight energy; ///< By band.
    int bin;      ///< Of brightness.
    bool changed;
};

/// Adds `weight` times the mean energy of each order of the 4x4 block at (x, y) to four bands.
void add_energy(const Samples& samples, int x, int y, double weight, double* bands)
{
    constexpr std::array kMembers{2, 3, 4, 6};
    const Block coefficients = transform(cut_block(std::cref(samples), x, y));
    for (int k = 1; k < 16; ++k) {
        const int band = std::min(k / 4 + k % 4, 4) - 1;
        bands[band] += weight * square(coefficients[k]) / kMembers[band];
    }
}

/// The 8x8 samples from (x0, y0), unless they are clipped.
std::optional<Patch> read_patch(const Picture& picture, const std::optional<Picture>& last, int plane, int x0,
                                int y0)
{
    const Samples now = generate({8, 8}, [&](int x, int y) { return picture[plane](x0 + x, y0 + y); });
    const Samples levels = plane == 0 ? now : generate({4, 4}, [&](int x, int y) {
        return picture[0](2 * x0 + 1 + 4 * x, 2 * y0 + 1 + 4 * y);
    });
    const auto brightness = static_cast<int>(std::reduce(levels.values.begin(), levels.values.end()) /
                                             static_cast<double>(levels.values.size()));
    int flat_rows = 0;
    for (auto row = now.values.begin(); row != now.values.end(); row += 8)
        flat_rows += std::count(row, row + 8, *row) == 8;
    int flat_columns = 0;
    for (int x = 0; x < 8; ++x)
        flat_columns +=
            generate({1, 8}, [&](int /*x*/, int y) { return now(x, y); }) == Samples({1, 8}, now(x, 0));
    const int scale = plane ? 2 : 1;
    for (int i = 0; i < 4; ++i) {
        const double corner = picture[0](scale * (x0 + 7 * (i % 2)), scale * (y0 + 7 * (i / 2)));
        if (std::max(flat_rows, flat_columns) >= 2 && (corner < 24 || corner > 228))
            return std::nullopt;
    }

    const Samples signal = !last ? now : generate({8, 8}, [&](int x, int y) {
        return (now(x, y) - (*last)[plane](x0 + x, y0 + y)) / std::numbers::sqrt2;
    });
    Patch patch{{}, brightness / 32, signal != Samples({8, 8})};
    for (int i = 0; i < 4; ++i)
        add_energy(signal, 4 * (i % 2), 4 * (i / 2), 0.25, &patch.energy[0]);
    add_energy(half_size(signal, 2), 0, 0, 1, &patch.energy[4]);
    return patch;
}

/// About `most` patches of each plane, spread evenly.
std::vector<Patch> read_patches(const Picture& picture, const std::optional<Picture>& last,
                                std::initializer_list<int> planes, double most)
{
    std::vector<Patch> patches;
    for (const int plane : planes) {
        const Size all{picture[plane].size.width / 8, picture[plane].size.height / 8};
        const double thinning = std::max(std::sqrt(static_cast<double>(all.area()) / most), 1.0);
        const auto cols = static_cast<int>(std::ceil(all.width / thinning));
        const auto rows = static_cast<int>(std::ceil(all.height / thinning));
        for (int row = 0; row < rows; ++row)
            for (int col = 0; col < cols; ++col)
                if (const auto patch =
                        read_patch(picture, last, plane, (2 * col + 1) * all.width / (2 * cols) * 8,
                                   (2 * row + 1) * all.height / (2 * rows) * 8))
                    patches.push_back(*patch);
    }
    return patches;
}

/// The 15 % quantile, from a histogram that cuts each octave from 1/16 up into eight equal parts.
double low_quantile(const std::vector<double>& values)
{
    const auto edge = [](int part) { return std::ldexp(1 + part % 8 / 8.0, part / 8 - 4); };
    const double wanted = 0.15 * static_cast<double>(values.size());
    double below = 0;
    for (int part = 0;; ++part) {
        const auto within = static_cast<double>(std::count_if(
            values.begin(), values.end(), [&](double value) { return value < edge(part + 1); }));
        if (within >= wanted)
            return std::lerp(edge(part), edge(part + 1), (wanted - below) / std::max(within - below, 1.0));
        below = within;
    }
}

/// The variance of each bin, from its patches' powers and those of the bins around it.
Eight variances(const std::array<std::vector<double>, 8>& powers, size_t patches)
{
    constexpr Eight kRise{0, 1, 1.6, 1.9, 2.1, 2.3, 2.5, 2.7};
    Eight result{};
    for (int bin = 0; bin < 8; ++bin) {
        double bound = std::numeric_limits<double>::infinity();
        double sum = 0;
        double total = 0;
        for (int other = 0; other < 8; ++other) {
            const double variance = low_quantile(powers[other]) / 0.81;
            const double weight =
                static_cast<double>(powers[other].size()) / std::pow(32, std::abs(other - bin));
            sum += weight * std::log(variance);
            total += weight;
            if (other > 0 && other < 7 && 24 * powers[other].size() >= patches)
                bound = std::min(bound, variance * std::exp2(std::abs(kRise[bin] - kRise[other])));
        }
        result[bin] = patches > 0 ? std::min(bound, std::exp(sum / total)) : 1 / 12.0;
    }
    return result;
}

/// `coarse_rise` bounds the coarsest band, if picture may have got into it.
PlaneNoise fit(const std::vector<Patch>& patches, std::optional<double> coarse_rise)
{
    constexpr Eight kWeights{8, 12, 16, 24, 3, 3, 0, 0};
    Eight shape{1, 1, 1, 1, 1, 1, 1, 1};
    Eight variance{};
    const auto power = [&](const Patch& patch) {
        double sum = 0;
        for (int band = 0; band < 8; ++band)
            sum += kWeights[band] / 66 * patch.energy[band] / shape[band];
        return sum;
    };
    for (int round = 0; round < 3; ++round) {
        std::array<std::vector<double>, 8> powers;
        for (const Patch& patch : patches)
            powers[patch.bin].push_back(power(patch));
        variance = variances(powers, patches.size());

        Eight sums{};
        int flat = 0;
        for (const Patch& patch : patches) {
            if (power(patch) >= 1.25 * variance[patch.bin])
                continue;
            ++flat;
            // In 1024ths, because the least difference can tip a patch in or out of the next round.
            for (int band = 0; band < 8; ++band)
                sums[band] +=
                    std::floor(1024 * patch.energy[band] / (variance[patch.bin] * shape[band])) / 1024;
        }
        for (int band = 0; band < 8; ++band)
            shape[band] *= std::max((sums[band] / 0.975 + 4) / (flat + 4), 0.02);
        if (coarse_rise) {
            shape[0] = std::min(shape[0], shape[1] * std::max(shape[1] / shape[2], 1.0));
            const double rise = std::max(shape[0] / shape[1], 1.0);
            shape[5] = std::min(shape[5], shape[0] * std::pow(rise, 0.4));
            shape[4] = std::min(shape[4], shape[0] * std::pow(rise, *coarse_rise));
        }
    }
    const double fine = (2 * shape[0] + 3 * shape[1] + 4 * shape[2] + 6 * shape[3]) / 15;
    PlaneNoise noise;
    for (int i = 0; i < 8; ++i) {
        noise.sigma[i] = static_cast<float>(std::sqrt(variance[i] * fine));
        noise.bands[i] = static_cast<float>(std::sqrt(shape[i] / fine));
    }
    return noise;
}

/// Moves `noise` towards what the patches show: the larger the change, the further.
void follow(PlaneNoise& noise, const std::vector<Patch>& patches, std::optional<double> coarse_rise,
            int frames)
{
    if (frames > 0 && std::none_of(patches.begin(), patches.end(), [](const Patch& p) { return p.changed; }))
        return;
    const PlaneNoise measured = fit(patches, coarse_rise);
    if (frames < 2) {
        noise = measured;
        return;
    }
    float octaves = 0;
    for (const Patch& patch : patches)
        octaves += std::log2(measured.sigma[patch.bin] / noise.sigma[patch.bin]);
    const float rate = std::clamp(4 * std::abs(octaves) / static_cast<float>(patches.size()), 0.2F, 1.0F);
    for (int i = 0; i < 8; ++i) {
        noise.sigma[i] = std::lerp(noise.sigma[i], measured.sigma[i], rate);
        noise.bands[i] = std::lerp(noise.bands[i], measured.bands[i], rate);
    }
}

} // namespace

FrameNoise NoiseMeter::measure(const Picture& picture)
{
    follow(noise_.luma, read_patches(picture, last_, {0}, 1600), 0.75, frames_);
    follow(noise_.chroma, read_patches(picture, last_, {1, 2}, 400),
           last_ ? std::nullopt : std::optional(1.3), frames_);
    last_ = picture;
    ++frames_;
    return noise_;
}

} // namespace ungrain::test::reference
