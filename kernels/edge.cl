// Directional 5x5 sharpening of luma, after libxcam's edge enhancement.
//
//   bend(c, s) = 2 in(c) - in(c - s) - in(c + s)
//
// Sums of |bend| along x, along y and all round say whether the sample lies on a level edge, an upright
// edge or neither. Where the largest exceeds the threshold,
//
//   out = in + clamp((gain * bend across the edge - smooth * bend along it) / 16, -limit, limit)

#include "strength.cl"

#define HALO 2
#define STRIDE PITCH(HALO)

#define AT(dx, dy) get(p + (dy)*STRIDE + (dx))

INLINE vshort bend_at(local const short* p, int sx, int sy)
{
    return AT(0, 0) + AT(0, 0) - AT(sx, sy) - AT(-sx, -sy);
}
#define BEND(sx, sy) bend_at(p, sx, sy)

// The sum of |bend| with one step, over the 3x3 neighbourhood.
INLINE vshort activity(local const short* p, int sx, int sy)
{
    vshort sum = splat(0);
    UNROLL
    for (int i = 0; i < 9; ++i)
        sum += abs_s(bend_at(p + (i / 3 - 1) * STRIDE + i % 3 - 1, sx, sy));
    return sum;
}

// gain and smooth have 12 fractional bits, limit has 3, and threshold is doubled.
INLINE vshort enhance(local const short* p, vshort gain, vshort smooth, vshort threshold, vshort limit)
{
    vshort near = BEND(1, 0) + BEND(0, 1) + BEND(1, 1) + BEND(1, -1) + BEND(2, 0) + BEND(0, 2);
    vshort in_x = splat(14) * BEND(1, 0) + BEND(2, 0) + BEND(0, 1);
    vshort in_y = splat(14) * BEND(0, 1) + BEND(0, 2) + BEND(1, 0);
    vshort diamond = near + near;
    vshort square = near + BEND(2, 2) + BEND(2, -2) + BEND(2, 1) + BEND(2, -1) + BEND(1, 2) + BEND(1, -2);

    // Doubled, because one term of bend_all counts half.
    vshort bend_x = activity(p, 1, 0) << 1, bend_y = activity(p, 0, 1) << 1;
    vshort star = abs_s(BEND(1, 0)) + abs_s(BEND(0, 1)) + abs_s(BEND(1, 1)) + abs_s(BEND(1, -1)) +
                  abs_s(BEND(2, 0)) + abs_s(BEND(0, 2)) + abs_s(BEND(2, 2)) + abs_s(BEND(2, -2));
    vshort bend_all = star + star + abs_s(BEND(2, 1) + BEND(2, -1));

    vshort level = bend_x < min_s(bend_y, bend_all), upright = bend_y < bend_all;
    vshort sharpen = level ? in_y : upright ? in_x : diamond;
    vshort soften = level ? in_x : upright ? in_y : square;

    // In eighths. The first clamp keeps the difference within 16 bits and lies far outside the second.
    vshort change = clamp_s(mul_q15(sharpen << 2, gain), splat(-16000), splat(16000));
    change -= mul_q15(soften << 2, smooth);
    // Rounding the magnitude keeps ties from brightening the picture.
    vshort amount = shift_round(min_s(abs_s(change), limit), 3);
    amount = max_s(max_s(bend_x, bend_y), bend_all) > threshold ? amount : splat(0);
    return AT(0, 0) + (change < splat(0) ? -amount : amount);
}

INLINE vshort fixed(float value, int bits) { return splat((int)MIN(value * (1 << bits) + 0.5f, 32767.0f)); }

kernel void edge(SOURCE(in), TARGET(out), int2 size, float gain, float smooth, STRENGTH(threshold),
                 float limit)
{
    local short tile[TILE_AREA(HALO)] ALIGNED;
    local short* p = ORIGIN(tile, HALO);
    Tile t = this_tile(size);
    FOR_VECTORS (x, y, t, HALO)
        put(p + y * STRIDE + x, read_samples(source(in), t, x, y));
    sync();

    vshort gain_q12 = fixed(gain, 12), smooth_q12 = fixed(smooth, 12), limit_q3 = fixed(limit, 3);
    Strength threshold = strength(threshold);
    FOR_VECTORS (x, y, t, 0) {
        vshort doubled = to_short(2 * strength_at(threshold, t, x, y));
        write_samples(target(out), t, x, y,
                      enhance(p + y * STRIDE + x, gain_q12, smooth_q12, doubled, limit_q3));
    }
}
