#include "tools/calibrate/blocks.h"

#include <cmath>
#include <numeric>

#include "isp/noise/bands.h"

namespace ungrain::calibration {

namespace {

constexpr double kMostSites = 2048;
/// Clipping this fraction of the samples takes 3 % off sigma.
constexpr double kClippedShare = 0.03;
/// Between dark and bright blocks, for a line through the two to be trusted.
constexpr double kLeastContrast = 16;

using Values = std::array<float, 64>;

struct Limits {
    int low, high;
};

Limits limits_of(Range range, bool luma)
{
    return range == Range::Full ? Limits{0, 254} : Limits{16, luma ? 235 : 240};
}

Block read_block(const Samples& plane, int left, int top)
{
    Block block;
    for (int i = 0; i < 64; ++i)
        block[i] = static_cast<uint8_t>(plane.at(left + i % 8, top + i / 8));
    return block;
}

/// Adds the mean energy of the 4x4 coefficients whose indices sum to 1, 2, 3 and more. It spoils the samples.
void add_bands(float* samples, size_t stride, double weight, double* bands)
{
    for (size_t i = 0; i < 4; ++i)
        band_transform(samples + i * stride, 1);
    for (size_t i = 0; i < 4; ++i)
        band_transform(samples + i, stride);
    std::array<float, 4> sums{};
    for (size_t i = 1; i < 16; ++i) {
        const float coefficient = samples[i / 4 * stride + i % 4];
        sums[band_of(i)] += coefficient * coefficient;
    }
    for (size_t band = 0; band < 4; ++band)
        bands[band] += weight * sums[band] / kBandCoefficients[band];
}

void add_bands(Values change, double weight, std::array<double, 8>& bands)
{
    std::array<float, 16> halved{};
    for (size_t i = 0; i < 64; ++i)
        halved[i / 16 * 4 + i % 8 / 2] += change[i] / 2;
    add_bands(halved.data(), 4, weight, &bands[4]);
    for (const size_t corner : {0, 4, 32, 36})
        add_bands(&change[corner], 8, weight / 4, bands.data());
}

double mean_square(const Values& values)
{
    return std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / 64;
}

/// Clipping shows as a heap of samples on the block's extreme value, wherever past the limit that lies.
void find_clipping(std::span<const Snapshot> frames, size_t site, size_t block, Limits limits,
                   BlockStats& stats)
{
    uint8_t lowest = UINT8_MAX;
    uint8_t highest = 0;
    for (const Snapshot& frame : frames)
        for (const uint8_t value : frame[site][block]) {
            lowest = std::min(lowest, value);
            highest = std::max(highest, value);
        }
    const auto heaped = [&](uint8_t value) {
        double count = 0;
        for (const Snapshot& frame : frames)
            count += static_cast<double>(std::ranges::count(frame[site][block], value));
        return count > kClippedShare * 64 * static_cast<double>(frames.size());
    };
    stats.dark = lowest <= limits.low && heaped(lowest);
    stats.bright = highest >= limits.high && heaped(highest);
}

} // namespace

Snapshot take_snapshot(const HostPicture& picture)
{
    const Size all{picture[0].size.width / kSiteSide, picture[0].size.height / kSiteSide};
    const double thinning = std::max(std::sqrt(static_cast<double>(all.area()) / kMostSites), 1.0);
    const Size grid{static_cast<int>(std::ceil(all.width / thinning)),
                    static_cast<int>(std::ceil(all.height / thinning))};
    Snapshot sites;
    sites.reserve(grid.area());
    for (int row = 0; row < grid.height; ++row)
        for (int col = 0; col < grid.width; ++col) {
            const int x = (2 * col + 1) * all.width / (2 * grid.width) * kSiteSide;
            const int y = (2 * row + 1) * all.height / (2 * grid.height) * kSiteSide;
            sites.push_back({read_block(picture[0], x, y), read_block(picture[0], x + 8, y),
                             read_block(picture[0], x, y + 8), read_block(picture[0], x + 8, y + 8),
                             read_block(picture[1], x / 2, y / 2), read_block(picture[2], x / 2, y / 2)});
        }
    return sites;
}

std::vector<double> levels_of(const Snapshot& snapshot)
{
    std::vector<double> levels;
    levels.reserve(snapshot.size() * kLumaBlocks);
    for (const Site& site : snapshot)
        for (const Block& block : std::span(site).first(kLumaBlocks))
            levels.push_back(std::accumulate(block.begin(), block.end(), 0) / 64.0);
    return levels;
}

Exposure compare_exposure(std::span<const double> from, std::span<const double> to, Range range)
{
    // Heights above black, and how they change. Medians keep what moves out of it.
    const Limits limits = limits_of(range, true);
    std::vector<double> heights;
    std::vector<double> changes;
    for (size_t i = 0; i < from.size(); ++i)
        if (std::min(from[i], to[i]) > limits.low + 2 && std::max(from[i], to[i]) < limits.high - 2) {
            heights.push_back((from[i] + to[i]) / 2 - limits.low);
            changes.push_back(to[i] - from[i]);
        }
    if (heights.empty())
        return {};

    const double dark = quantile(heights, 0.25);
    const double middle = quantile(heights, 0.5);
    const double bright = quantile(heights, 0.75);
    double slope = quantile(changes, 0.5) / std::max(middle, kLeastContrast);
    if (bright - dark >= kLeastContrast && dark < middle) {
        std::array<std::vector<double>, 2> halves;
        for (size_t i = 0; i < heights.size(); ++i)
            halves[heights[i] >= middle].push_back(changes[i]);
        slope = (quantile(halves[1], 0.5) - quantile(halves[0], 0.5)) / (bright - dark);
    }
    slope = std::clamp(slope, -0.5, 0.5);
    for (size_t i = 0; i < heights.size(); ++i)
        changes[i] -= slope * (heights[i] + limits.low);
    const double offset = quantile(changes, 0.5);

    // Solves to - from = offset + slope * (from + to) / 2 for `from`.
    return {(2 - slope) / (2 + slope), -2 * offset / (2 + slope),
            (offset + slope * (middle + limits.low)) / std::max(middle, 2 * kLeastContrast)};
}

BlockStats measure_block(std::span<const Snapshot> frames, std::span<const Exposure> exposures, size_t site,
                         size_t block, Range range)
{
    const auto count = static_cast<double>(frames.size());
    // A difference has the noise of both its frames.
    const double weight = 1 / (2 * (count - 1));
    BlockStats stats;
    Values last{};
    Values sum{};
    double last_mean = 0;
    double squares = 0;
    double changes = 0;
    for (size_t t = 0; t < frames.size(); ++t) {
        const Block& samples = frames[t][site][block];
        const Exposure exposure = block < kLumaBlocks ? exposures[t] : Exposure{};
        const double raw_mean = std::accumulate(samples.begin(), samples.end(), 0) / 64.0;
        const double mean = exposure.scale * raw_mean + exposure.shift;
        Values now;
        Values change;
        for (size_t i = 0; i < 64; ++i) {
            now[i] = static_cast<float>(exposure.scale * (samples[i] - raw_mean));
            change[i] = now[i] - last[i];
            sum[i] += now[i];
        }
        if (t > 0) {
            add_bands(change, weight, stats.bands);
            changes += weight * mean_square(change);
            stats.mean_change += weight * 64 * (mean - last_mean) * (mean - last_mean);
        }
        stats.level += raw_mean / count;
        squares += mean_square(now);
        last = now;
        last_mean = mean;
    }
    stats.detail = mean_square(sum) / (count * count);
    if (changes > 0)
        stats.persistence = (squares - count * stats.detail) / (count - 1) / changes;
    find_clipping(frames, site, block, limits_of(range, block < kLumaBlocks), stats);
    return stats;
}

} // namespace ungrain::calibration
