#include "media/pattern/grain.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "media/pattern/random.h"

namespace ungrain::pattern {

namespace {

constexpr int kStarts = 1 << 16;
/// The weight of each neighbour in fine noise, across and down.
constexpr float kNeighbour = 0.12F;
/// Chroma rows from one independent row of blotches to the next.
constexpr int kBlotchRows = 5;
/// Fractions of the luma sigma.
constexpr float kChromaFine = 0.45F;
constexpr float kChromaCoarse = 0.3F;

/// Gaussian noise filtered by `taps`, with a mean of 0 and a variance of 1.
std::vector<float> make_strip(int length, const std::vector<float>& taps, int seed)
{
    std::vector<float> strip(length + taps.size());
    for (int i = 0; i < static_cast<int>(strip.size()); ++i) // Box and Muller
        strip[i] = std::sqrt(-2 * std::log(1 - uniform(i, seed))) *
                   std::cos(2 * std::numbers::pi_v<float> * uniform(i, seed + 1));
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < length; ++i) {
        float value = 0;
        for (size_t tap = 0; tap < taps.size(); ++tap)
            value += taps[tap] * strip[i + tap];
        strip[i] = value;
        sum += value;
        squares += value * value;
    }
    strip.resize(length);
    const double mean = sum / length;
    const double deviation = std::sqrt(squares / length - mean * mean);
    for (float& value : strip)
        value = static_cast<float>((value - mean) / deviation);
    return strip;
}

const float* stretch(const std::vector<float>& strip, uint64_t frame, int stream, int row)
{
    return strip.data() + hash(hash(static_cast<uint32_t>(frame), stream), row) % kStarts;
}

uint8_t nearest_byte(float value)
{
    return static_cast<uint8_t>(std::clamp(static_cast<int>(value + 0.5F), 0, 255));
}

} // namespace

Grain::Grain(int width)
    : fine_(make_strip(kStarts + width, {kNeighbour, 1, kNeighbour}, 0)),
      coarse_(make_strip(kStarts + width, {1, 3, 6, 9, 10, 9, 6, 3, 1}, 2))
{
}

void Grain::add_to_luma(std::span<uint8_t> row, uint64_t frame, int y, float sigma) const
{
    const float* above = stretch(fine_, frame, 0, y - 1);
    const float* level = stretch(fine_, frame, 0, y);
    const float* below = stretch(fine_, frame, 0, y + 1);
    // Photon noise rises with the light and gamma flattens it: 0.6 sigma at code 0, 1 at 128, 1.1 at 255.
    const float unit = sigma / std::sqrt(1 + 2 * kNeighbour * kNeighbour);
    const float constant = 0.6F * unit;
    const float linear = 0.55F / 128 * unit;
    const float square = -0.15F / (128 * 128) * unit;
    for (size_t x = 0; x < row.size(); ++x) {
        const float value = row[x];
        const float noise = level[x] + kNeighbour * (above[x] + below[x]);
        row[x] = nearest_byte(value + noise * (constant + value * (linear + value * square)));
    }
}

void Grain::add_to_chroma(std::span<uint8_t> row, uint64_t frame, int plane, int y, float sigma) const
{
    // The rows of blotches lie elsewhere in every frame, and a quarter turn between them keeps the variance.
    const int shifted = y + static_cast<int>(hash(static_cast<uint32_t>(frame), plane) % kBlotchRows);
    const float turn =
        static_cast<float>(shifted % kBlotchRows) * std::numbers::pi_v<float> / 2 / kBlotchRows;
    const float* fine = stretch(fine_, frame, plane, y);
    const float* above = stretch(coarse_, frame, plane + 2, shifted / kBlotchRows);
    const float* below = stretch(coarse_, frame, plane + 2, shifted / kBlotchRows + 1);
    const float fine_weight = sigma * kChromaFine;
    const float above_weight = sigma * kChromaCoarse * std::cos(turn);
    const float below_weight = sigma * kChromaCoarse * std::sin(turn);
    for (size_t x = 0; x < row.size(); ++x)
        row[x] = nearest_byte(static_cast<float>(row[x]) + fine_weight * fine[x] + above_weight * above[x] +
                              below_weight * below[x]);
}

} // namespace ungrain::pattern
