// Directional 5x5 sharpening of luma, after libxcam's edge enhancement.
//
//   out = in + clamp((gain * bend across the edge - smooth * bend along it) / 16, -limit, limit)
//   bend(p, s) = 2 in(p) - in(p - s) - in(p + s), the second difference at the step s
//
// The activity is a sum of |bend| along x, along y or in all directions. Comparing the three says whether the
// sample lies on a horizontal edge (`level`), a vertical one (`upright`) or neither. A sample is changed only
// where the largest exceeds the threshold. The weights of the bends, such as 14:1:1, are libxcam's masks.

#include "strength.cl"

#define STRIDE PITCH(EDGE_HALO)
#define STRIP (SOLO ? TILE_H : 8) // rows that a work-item walks down

// A row, from EDGE_HALO samples left of a vector. An embedded GPU needs no tile: it keeps five rows of bytes
// in its registers.
#define HAS_TILE (LANES != 4)
#if HAS_TILE
typedef local const short* Row;
#define WIDEN(row) (row)
#else
typedef uint2 Row;
#define WIDEN(row) convert_short8(as_uchar8(row))
#endif

INLINE Row read_row(local const short* samples, Source in, Tile t, int x, int y)
{
#if HAS_TILE
    return samples + y * STRIDE + x - EDGE_HALO;
#else
    int row = CLAMP(t.y + y, 0, t.height - 1) * in.stride;
    x += t.x;
    if (x >= 4 && x + 8 <= t.width && is_aligned(in.data, in.stride)) {
        global const uint* p = (global const uint*)(in.data + (uint)(row + x - 4));
        return as_uint2(as_ushort8((uint4)(p[0], p[1], p[2], 0)).s1234);
    }
    uchar8 bytes = 0;
    for (int i = -EDGE_HALO; i < HIDDEN(LANES + EDGE_HALO); ++i)
        bytes = (uchar8)(bytes.s1234, bytes.s567, in.data[row + CLAMP(x + i, 0, t.width - 1)]);
    return as_uint2(bytes);
#endif
}

// `rows` points at the middle one of five.
#define AT(dx, dy) ALONG(local, WIDEN(rows[dy]), EDGE_HALO + (dx))
#define BEND(sx, sy) (twice - (AT(sx, sy) + AT(-(sx), -(sy))))

// One row's part of the 3x3 sums of |bend|.
typedef struct {
    UNUSED_FIRST;
    vshort x, y;
} Activity;

INLINE Activity row_activity(const Row* rows)
{
    Activity sum;
    sum.x = sum.y = splat(0);
    UNROLL
    for (int i = -1; i <= 1; ++i) {
        vshort twice = AT(i, 0) + AT(i, 0);
        sum.x += abs_s(twice - (AT(i - 1, 0) + AT(i + 1, 0)));
        sum.y += abs_s(twice - (AT(i, -1) + AT(i, 1)));
    }
    return sum;
}

// gain and smooth have 12 fractional bits, and limit has 3.
typedef struct {
    UNUSED_FIRST;
    vshort gain, smooth, limit;
} Settings;

// The sums and the threshold are doubled, because one term of bend_all counts half.
INLINE vshort enhance(const Row* rows, vshort bend_x, vshort bend_y, vshort threshold, Settings set,
                      int smooths)
{
    bend_x += bend_x, bend_y += bend_y;
    vshort centre = AT(0, 0), twice = centre + centre;
    vshort star = abs_s(BEND(1, 0)) + abs_s(BEND(0, 1)) + abs_s(BEND(1, 1)) + abs_s(BEND(1, -1)) +
                  abs_s(BEND(2, 0)) + abs_s(BEND(0, 2)) + abs_s(BEND(2, 2)) + abs_s(BEND(2, -2));
    vshort bend_all = star + star + abs_s(BEND(2, 1) + BEND(2, -1));
    vshort active = max_s(max_s(bend_x, bend_y), bend_all) > threshold;
    if (none(active))
        return centre;

#if !HAS_TILE // The bends are worked out again, since keeping them would spill.
    ARRAY(Row, again, 5);
    UNROLL
    for (int i = 0; i < 5; ++i)
        again[i] = rows[i - 2] + HIDDEN(0);
    rows = again + 2;
#endif
    vshort near = BEND(1, 0) + BEND(0, 1) + BEND(1, 1) + BEND(1, -1) + BEND(2, 0) + BEND(0, 2);
    vshort in_x = splat(14) * BEND(1, 0) + BEND(2, 0) + BEND(0, 1);
    vshort in_y = splat(14) * BEND(0, 1) + BEND(0, 2) + BEND(1, 0);
    vshort level = bend_x < min_s(bend_y, bend_all), upright = bend_y < bend_all;

    // In eighths of a code value.
    vshort change = mul_q15((level ? in_y : upright ? in_x : near + near) << 2, set.gain);
    if (smooths) {
        vshort square = near + BEND(2, 2) + BEND(2, -2) + BEND(2, 1) + BEND(2, -1) + BEND(1, 2) + BEND(1, -2);
        // This clamp keeps the difference within 16 bits, and lies far outside any limit.
        change = clamp_s(change, splat(-16000), splat(16000)) - mul_q15((level     ? in_x
                                                                         : upright ? in_y
                                                                                   : square)
                                                                            << 2,
                                                                        set.smooth);
    }
    // Ties round away from zero, so that they do not brighten the picture.
    change = SHIFT_ROUND(clamp_s(change, -set.limit, set.limit) + (change >> 15), 3);
    return centre + (active ? change : splat(0));
}

INLINE vshort fixed(float value, int bits) { return round_to_short((vfloat)(value * (1 << bits))); }

INLINE void enhance_tile(local const short* samples, Source frame, Target out, Tile t, Strength threshold,
                         Settings settings, int smooths)
{
    FOR_BLOCKS (x, top, 0, t.cols, 0, t.rows, LANES, STRIP) {
        ARRAY(Row, rows, 5);
#define ROW(y) read_row(samples, frame, t, x, y)
        rows[1] = ROW(top - 2), rows[2] = ROW(top - 1), rows[3] = ROW(top), rows[4] = ROW(top + 1);
        Activity above = row_activity(rows + 2), here = row_activity(rows + 3);
        vshort doubled = splat(0);
        UNROLL_ON_GPU(8)
        for (int y = top; y < top + STRIP; ++y) {
            if (y >= t.rows)
                break;
            UNROLL
            for (int i = 0; i < 4; ++i)
#if HAS_TILE
                rows[i] = ROW(y + i - 2);
#else
                rows[i] = rows[i + 1];
#endif
            rows[4] = ROW(y + 2);
            if ((y - top) % CELL == 0)
                doubled = to_short(2 * strength_at(threshold, t, x, y));
            Activity below = row_activity(rows + 3);
            write_samples(out, t, x, y,
                          enhance(rows + 2, above.x + here.x + below.x, above.y + here.y + below.y, doubled,
                                  settings, smooths));
            above = here;
            here = below;
        }
    }
}

kernel void edge(SOURCE(in), TARGET(out), int2 size, float gain, float smooth, STRENGTH(threshold),
                 float limit)
{
    EDGE_ARRAYS;
    local short* samples = ORIGIN(tile, EDGE_HALO);
    Tile t = this_tile(size);
    Source frame = source(in);
    if (HAS_TILE) {
        load_tile(samples, frame, t, EDGE_HALO, 0);
        sync();
    }

    Settings settings;
    settings.gain = fixed(gain, 12), settings.smooth = fixed(smooth, 12), settings.limit = fixed(limit, 3);
    Strength threshold = strength(threshold);
    if (smooth > 0)
        enhance_tile(samples, frame, target(out), t, threshold, settings, 1);
    else
        enhance_tile(samples, frame, target(out), t, threshold, settings, 0);
}
