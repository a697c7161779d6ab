// A spectrum is made as a mix of white noises, each blurred by another amount. The energy that a blur leaves
// in each measured band is known, so the weights follow from a fit that keeps them positive.

#include "tools/autotune/grain.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "isp/noise/bands.h"
#include "media/metrics/samples.h"
#include "media/pattern/random.h"

namespace ungrain::autotune {

namespace {

constexpr int kSide = 512;
constexpr size_t kBands = 8;

using Taps = std::vector<float>;
using Energies = std::array<double, kBands>;

/// Each keeps the variance. The first sharpens, as some cameras do.
std::vector<Taps> make_filters()
{
    std::vector<Taps> filters{{-0.15F, 1, -0.15F}, {1}};
    for (const float blur : {0.45F, 0.6F, 0.8F, 1.2F, 1.8F, 3.0F}) {
        Taps& taps = filters.emplace_back();
        const int radius = static_cast<int>(std::ceil(2.5F * blur));
        for (int i = -radius; i <= radius; ++i)
            taps.push_back(std::exp(-0.5F * static_cast<float>(i * i) / (blur * blur)));
    }
    for (Taps& taps : filters) {
        const float norm = std::sqrt(std::inner_product(taps.begin(), taps.end(), taps.begin(), 0.0F));
        for (float& tap : taps)
            tap /= norm;
    }
    return filters;
}

/// Of filtered noise along one axis, in one of the meter's four basis functions, stretched by `scale`.
double energy(const Taps& taps, int index, int scale)
{
    std::vector<double> response(4 * scale + taps.size());
    double norm = 0;
    for (int i = 0; i < 4 * scale; ++i) {
        std::array<float, 4> impulse{};
        impulse[i / scale] = 1;
        band_transform(impulse.data(), 1, 1);
        const double weight = impulse[index];
        norm += weight * weight;
        for (size_t tap = 0; tap < taps.size(); ++tap)
            response[i + tap] += weight * taps[tap];
    }
    return std::inner_product(response.begin(), response.end(), response.begin(), 0.0) / norm;
}

Energies band_energies(const Taps& taps)
{
    Energies bands{};
    for (int level = 0; level < 2; ++level)
        for (int i = 1; i < 16; ++i) {
            const size_t band = band_of(i);
            bands[size_t{4} * level + band] +=
                energy(taps, i / 4, level + 1) * energy(taps, i % 4, level + 1) / kBandCoefficients[band];
        }
    return bands;
}

/// The variance for each filter, by Richardson and Lucy's iteration on the bands' relative energies.
std::vector<double> fit_shares(const std::vector<Taps>& filters, const PlaneNoise& noise)
{
    // Rounding to 8 bits will add this much again.
    const double sigma = std::max(sigma_at(noise, 128), 0.3F);
    const double rounding = 1 / (12 * sigma * sigma);
    std::vector<Energies> relative;
    for (const Taps& taps : filters) {
        Energies& bands = relative.emplace_back(band_energies(taps));
        for (size_t band = 0; band < kBands; ++band) {
            const double wanted = std::max(noise.bands[band] * noise.bands[band], 1e-4F);
            bands[band] /= std::max(wanted - rounding, wanted / 4);
        }
    }
    std::vector<double> shares(filters.size(), 0.1);
    for (int round = 0; round < 2000; ++round) {
        Energies made{};
        for (size_t i = 0; i < shares.size(); ++i)
            for (size_t band = 0; band < kBands; ++band)
                made[band] += shares[i] * relative[i][band];
        for (size_t i = 0; i < shares.size(); ++i)
            shares[i] *= std::inner_product(relative[i].begin(), relative[i].end(), made.begin(), 0.0,
                                            std::plus(), std::divides()) /
                         std::accumulate(relative[i].begin(), relative[i].end(), 0.0);
    }
    return shares;
}

/// Filters the rows, and turns them into columns.
std::vector<float> filtered(const std::vector<float>& field, const Taps& taps)
{
    std::vector<float> result(field.size());
    for (size_t y = 0; y < kSide; ++y)
        for (size_t x = 0; x < kSide; ++x) {
            float sum = 0;
            for (size_t tap = 0; tap < taps.size(); ++tap)
                sum += taps[tap] * field[y * kSide + (x + tap) % kSide];
            result[x * kSide + y] = sum;
        }
    return result;
}

std::vector<float> make_field(const PlaneNoise& noise, int seed)
{
    const std::vector<Taps> filters = make_filters();
    const std::vector<double> shares = fit_shares(filters, noise);
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    std::vector<float> field(Size{kSide, kSide}.area());
    for (size_t i = 0; i < filters.size(); ++i, seed += 2) {
        if (shares[i] < total / 1000)
            continue;
        std::vector<float> part(field.size());
        for (int at = 0; at < kSide * kSide; ++at) // Box and Muller
            part[at] =
                std::sqrt(-2 * static_cast<float>(shares[i]) * std::log(1 - pattern::uniform(at, seed))) *
                std::cos(2 * std::numbers::pi_v<float> * pattern::uniform(at, seed + 1));
        part = filtered(filtered(part, filters[i]), filters[i]);
        std::ranges::transform(field, part, field.begin(), std::plus());
    }
    return field;
}

} // namespace

float sigma_at(const PlaneNoise& noise, float brightness)
{
    const float position = std::clamp(brightness - 16, 0.0F, 223.0F) / 32;
    const auto bin = static_cast<size_t>(position);
    return std::lerp(noise.sigma[bin], noise.sigma[bin + 1], pattern::fraction(position));
}

Grain::Grain(const FrameNoise& noise)
    : noise_(noise), luma_(make_field(noise.luma, 0)), chroma_(make_field(noise.chroma, 100))
{
}

Pixels Grain::added_to(const Pixels& clean, Size size, int number) const
{
    const HostPicture planes = host_picture(Layout::packed(PixelFormat::I420, size), clean);
    Pixels noisy;
    for (int plane = 0; plane < 3; ++plane) {
        const std::vector<float>& field = plane == 0 ? luma_ : chroma_;
        const int step = plane == 0 ? 1 : 2;
        std::array<float, 256> sigma;
        for (size_t level = 0; level < sigma.size(); ++level)
            sigma[level] = sigma_at(plane == 0 ? noise_.luma : noise_.chroma, static_cast<float>(level));
        // From one frame to the next, the square moves further than any motion is followed.
        const int left = 197 * number + kSide / 2 * plane;
        const int top = 139 * number + kSide / 2 * plane;
        for (int y = 0; y < planes[plane].size.height; ++y)
            for (int x = 0; x < planes[plane].size.width; ++x) {
                const float unit = field[(top + y) % kSide * kSide + (left + x) % kSide];
                const float value = static_cast<float>(planes[plane].at(x, y)) +
                                    unit * sigma[planes[0].at(step * x, step * y)];
                noisy.push_back(static_cast<uint8_t>(std::clamp(value + 0.5F, 0.0F, 255.0F)));
            }
    }
    return noisy;
}

} // namespace ungrain::autotune
