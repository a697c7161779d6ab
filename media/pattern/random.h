#pragma once

#include <cmath>
#include <cstdint>

namespace ungrain::pattern {

/// Random bits for a pair of numbers. Unlike <random>, the same with every standard library.
/// The mixing constants are from https://nullprogram.com/blog/2018/07/31/.
constexpr uint32_t hash(uint32_t a, uint32_t b)
{
    uint32_t bits = a * 0x9e3779b1U + (b ^ (b >> 15)) * 0x85ebca6bU + 0x6a09e667U;
    bits = (bits ^ (bits >> 16)) * 0x7feb352dU;
    bits = (bits ^ (bits >> 15)) * 0x846ca68bU;
    return bits ^ (bits >> 16);
}

/// From 0 up to 1.
constexpr float uniform(int a, int b)
{
    return static_cast<float>(hash(a, b) >> 8) / (1 << 24);
}

constexpr int cell(float position)
{
    const int truncated = static_cast<int>(position);
    return truncated - (position < static_cast<float>(truncated) ? 1 : 0);
}

constexpr float fraction(float position)
{
    return position - static_cast<float>(cell(position));
}

/// Smooth noise from -1 to 1 with features of size 1, and finer ones for each further octave.
inline float turbulence(float x, float y, int octaves = 1)
{
    const auto ease = [](float t) { return t * t * (3 - 2 * t); };
    float sum = 0;
    float weight = 1;
    for (int octave = 0; octave < octaves; ++octave) {
        const int i = cell(x);
        const int j = cell(y);
        const float s = ease(fraction(x));
        const float t = ease(fraction(y));
        const float top = uniform(i, j) * (1 - s) + uniform(i + 1, j) * s;
        const float bottom = uniform(i, j + 1) * (1 - s) + uniform(i + 1, j + 1) * s;
        sum += weight * (top * (1 - t) + bottom * t - 0.5F);
        weight /= 2;
        x = 2 * x + 17.3F;
        y = 2 * y + 5.7F;
    }
    return sum;
}

} // namespace ungrain::pattern
