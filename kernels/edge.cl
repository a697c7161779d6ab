// Directional 5x5 sharpening of luma, after libxcam's edge enhancement.
//
//   bend(c, s) = 2 in(c) - in(c - s) - in(c + s)
//
// Sums of |bend| along x, along y and all round say whether the sample lies on a level edge, an upright
// edge or neither. Where the largest exceeds the threshold,
//
//   out = in + clamp((gain * bend across the edge - smooth * bend along it) / 16, -limit, limit)

#include "strength.cl"

#define STRIDE PITCH(EDGE_HALO)
#define STRIP (SOLO ? TILE_H : 8) // rows that a work-item walks down

#define AT(dx, dy) get(p + (dy)*STRIDE + (dx))
#define BEND(sx, sy) (twice - AT(sx, sy) - AT(-(sx), -(sy)))

// One row's part of the 3x3 sums of |bend|.
typedef struct {
    vshort x, y;
} Activity;

INLINE Activity row_activity(local const short* p)
{
    Activity sum = {splat(0), splat(0)};
    UNROLL
    for (int i = 0; i < 3; ++i, ++p) {
        vshort twice = AT(-1, 0) + AT(-1, 0);
        sum.x += abs_s(twice - AT(-2, 0) - AT(0, 0));
        sum.y += abs_s(twice - AT(-1, -1) - AT(-1, 1));
    }
    return sum;
}

// gain and smooth have 12 fractional bits, and limit has 3.
typedef struct {
    vshort gain, smooth, limit;
    int smooths;
} Settings;

// The sums and the threshold are doubled, because one term of bend_all counts half.
INLINE vshort enhance(local const short* p, vshort bend_x, vshort bend_y, vshort threshold, Settings set)
{
    vshort centre = AT(0, 0), twice = centre + centre;
    vshort star = abs_s(BEND(1, 0)) + abs_s(BEND(0, 1)) + abs_s(BEND(1, 1)) + abs_s(BEND(1, -1)) +
                  abs_s(BEND(2, 0)) + abs_s(BEND(0, 2)) + abs_s(BEND(2, 2)) + abs_s(BEND(2, -2));
    vshort bend_all = star + star + abs_s(BEND(2, 1) + BEND(2, -1));
    vshort active = max_s(max_s(bend_x, bend_y), bend_all) > threshold;
    if (none(active))
        return centre;

    vshort near = BEND(1, 0) + BEND(0, 1) + BEND(1, 1) + BEND(1, -1) + BEND(2, 0) + BEND(0, 2);
    vshort in_x = splat(14) * BEND(1, 0) + BEND(2, 0) + BEND(0, 1);
    vshort in_y = splat(14) * BEND(0, 1) + BEND(0, 2) + BEND(1, 0);
    vshort level = bend_x < min_s(bend_y, bend_all), upright = bend_y < bend_all;

    // In eighths.
    vshort change = mul_q15((level ? in_y : upright ? in_x : near + near) << 2, set.gain);
    if (set.smooths) {
        vshort square = near + BEND(2, 2) + BEND(2, -2) + BEND(2, 1) + BEND(2, -1) + BEND(1, 2) + BEND(1, -2);
        // This clamp keeps the difference within 16 bits, and lies far outside any limit.
        change = clamp_s(change, splat(-16000), splat(16000)) - mul_q15((level     ? in_x
                                                                         : upright ? in_y
                                                                                   : square)
                                                                            << 2,
                                                                        set.smooth);
    }
    // Ties round away from zero, so that they do not brighten the picture.
    change = shift_round(clamp_s(change, -set.limit, set.limit) + (change >> 15), 3);
    return centre + (active ? change : splat(0));
}

INLINE vshort fixed(float value, int bits) { return round_to_short((vfloat)(value * (1 << bits))); }

kernel void edge(SOURCE(in), TARGET(out), int2 size, float gain, float smooth, STRENGTH(threshold),
                 float limit)
{
    EDGE_ARRAYS;
    local short* samples = ORIGIN(tile, EDGE_HALO);
    Tile t = this_tile(size);
    load_tile(samples, source(in), t, EDGE_HALO, 0);
    sync();

    Settings settings = {fixed(gain, 12), fixed(smooth, 12), fixed(limit, 3), smooth > 0};
    Strength threshold = strength(threshold);
    FOR_BLOCKS (x, top, 0, t.cols, 0, t.rows, LANES, STRIP) {
        local const short* p = samples + top * STRIDE + x;
        Activity above = row_activity(p - STRIDE), here = row_activity(p);
        vshort doubled = splat(0);
        UNROLL_ON_GPU(8)
        for (int row = 0; row < STRIP; ++row, p += STRIDE) {
            if (top + row >= t.rows)
                break;
            if (row % CELL == 0)
                doubled = to_short(2 * strength_at(threshold, t, x, top + row));
            Activity below = row_activity(p + STRIDE);
            write_samples(target(out), t, x, top + row,
                          enhance(p, (above.x + here.x + below.x) << 1, (above.y + here.y + below.y) << 1,
                                  doubled, settings));
            above = here;
            here = below;
        }
    }
}
