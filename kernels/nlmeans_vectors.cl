// NL-means for one work-item with wide vectors, after Goossens et al. 2010: for each offset q, box-sum the
// squared differences over the whole tile, and use each distance for both q and -q.
//
// Distances are 16-bit and saturate where the weight no longer matters. Weights and their sums are floats,
// for the even and the odd lanes apart, because that split costs no shuffle.

#define MARGIN (HALO + LANES) // vectors that overhang a region stay within the tile
#define STRIDE PITCH(MARGIN)
#define AREA (STRIDE * (TILE_H + 2 * HALO))
#define BATCH 4 // offsets for each visit to the sums; their number is always a multiple
#define SUMS_STRIDE (TILE_W + 3 * LANES)
#define SUMS_AREA (SUMS_STRIDE * (TILE_H + SEARCH))
#define NEGLIGIBLE 17 // the x from which 2^-x counts for nothing

typedef float8 vhalf;

typedef struct {
    local short* samples;    // the planes and then the guide, AREA apart
    local ushort* columns;   // vertical sums of squared differences
    local ushort* distances; // BATCH regions
    local vhalf* sums;       // for each vector: total weight, then each plane's sum; even lanes, then odd
} Scratch;

#define SCRATCH(planes)                                                                                      \
    local short samples[(2 * planes - 1) * AREA] ALIGNED;                                                    \
    local ushort columns[SUMS_AREA] ALIGNED, distances[BATCH * SUMS_AREA] ALIGNED;                           \
    local vhalf sums[(planes + 1) * TILE_W * TILE_H / 8] ALIGNED;                                            \
    Scratch scratch = {samples + HALO * STRIDE + PAD(MARGIN), columns, distances, sums}

// How distances fit 16 bits: squares are shifted down for a large h, and sums up for a small one.
typedef struct {
    int down, up;
    vushort guide; // multiplies the guide's squares, in 65536ths
} Scaling;

INLINE vushort get_u(local const ushort* p) { return LOAD(local, ushort, p); }

INLINE vushort square(local const short* p, int offset)
{
    vushort difference = as_vushort(get(p) - get(p + offset));
    return difference * difference;
}

INLINE vushort squares(local const short* p, int offset, int planes, Scaling s, int down)
{
    vushort sum = square(p, offset) >> (vushort)down;
    if (planes == 2)
        sum = add_sat_u(add_sat_u(sum, square(p + AREA, offset) >> (vushort)down),
                        mul_high_u(square(p + 2 * AREA, offset), s.guide));
    return sum;
}

// Walks down one vector's columns. A window is the sum of PATCH pairs of rows and the newest row.
INLINE void sum_columns(local ushort* out, local const short* p, int offset, int rows, int planes, Scaling s,
                        int down)
{
    vushort pairs[SIDE - 2], last = squares(p - PATCH * STRIDE, offset, planes, s, down);
    UNROLL
    for (int i = 0; i < SIDE - 2; ++i) {
        vushort next = squares(p + (i + 1 - PATCH) * STRIDE, offset, planes, s, down);
        pairs[i] = add_sat_u(last, next);
        last = next;
    }
    _Pragma("unroll 4") for (int y = 0; y < rows; ++y) {
        vushort next = squares(p + (y + PATCH) * STRIDE, offset, planes, s, down), sum = next;
        UNROLL
        for (int i = 0; i < SIDE - 2; i += 2)
            sum = add_sat_u(sum, pairs[i]);
        STORE(local, ushort, out + y * SUMS_STRIDE, sum);
        UNROLL
        for (int i = 0; i + 1 < SIDE - 2; ++i)
            pairs[i] = pairs[i + 1];
        pairs[SIDE - 3] = add_sat_u(last, next);
        last = next;
    }
}

INLINE void sum_rows(local ushort* out, local const ushort* columns, int cols, int rows, int up)
{
    FOR_BLOCKS (x, y, 0, cols, 0, rows, LANES, 1) {
        local const ushort* p = columns + y * SUMS_STRIDE + x;
        vushort sum = get_u(p);
        UNROLL
        for (int i = 1; i < SIDE; ++i)
            sum = add_sat_u(sum, get_u(p + i));
        if (up)
            sum = min_u(sum, (vushort)(0xffff >> up)) << (vushort)up;
        STORE(local, ushort, out + y * SUMS_STRIDE + x, sum);
    }
}

// Fills `out` with d(p, q) for every p such that p or p + q is in the tile, and returns where p = 0 is.
INLINE local const ushort* measure(Scratch m, local ushort* out, Tile t, int dx, int dy, int planes, Scaling s)
{
    int left = MAX(dx, 0), cols = t.cols + MAX(dx, -dx), rows = t.rows + dy;
    local const short* first = m.samples - dy * STRIDE - left - PATCH;
    for (int x = 0; x < cols + 2 * PATCH; x += LANES) {
        // The usual shift is none, which gets a loop without one.
        if (s.down)
            sum_columns(m.columns + x, first + x, dy * STRIDE + dx, rows, planes, s, s.down);
        else
            sum_columns(m.columns + x, first + x, dy * STRIDE + dx, rows, planes, s, 0);
    }
    if (s.up)
        sum_rows(out, m.columns, cols, rows, s.up);
    else
        sum_rows(out, m.columns, cols, rows, 0);
    return out + dy * SUMS_STRIDE + left;
}

INLINE vhalf even_floats(vshort v) { return HALF_TO_FLOAT(as_int8(v) & 0xffff); }
INLINE vhalf odd_floats(vshort v) { return HALF_TO_FLOAT(as_int8(v) >> 16); }

// The top half of a float is enough for exp2_weight()'s trick: 128 units to a power of two.
#define WEIGHT_UNIT 128
#define WEIGHT_ONE ((int)(EXP2_ORIGIN / 65536))

INLINE void accumulate(vhalf* sums, local const short* p, int planes, vushort distance, vushort scale,
                       vushort origin)
{
    uint8 bits = as_uint8(min_u(sub_sat_u(origin, mul_high_u(distance, scale)), (vushort)WEIGHT_ONE));
    vhalf even = as_float8(bits << 16), odd = as_float8(bits & 0xffff0000);
    sums[0] += even;
    sums[1] += odd;
    UNROLL
    for (int i = 0; i < planes; ++i) {
        vshort value = get(p + i * AREA);
        sums[2 * i + 2] += even * even_floats(value);
        sums[2 * i + 3] += odd * odd_floats(value);
    }
}

INLINE Scaling choose_scaling(Settings set, int planes)
{
    float scale = exponent_scale(set.h, planes), guide = planes == 2 ? set.guide * set.guide : 0;
    Scaling s = {0, 0};
    while (s.down < 15 && ((NEGLIGIBLE + set.floor * LOG2_E) / scale > 65535 << s.down || guide > 1 << s.down))
        ++s.down;
    while (s.up < 15 && scale * WEIGHT_UNIT * (1 << s.down) > 1 << s.up)
        ++s.up;
    s.guide = (vushort)MIN(guide * (65536 >> s.down), 65535.0f);
    return s;
}

INLINE vshort finish(vshort sample, local const vhalf* sums, int plane, float mix)
{
    vhalf even = even_floats(sample), odd = odd_floats(sample);
    even += mix * (sums[2 * plane + 2] / sums[0] - even);
    odd += mix * (sums[2 * plane + 3] / sums[1] - odd);
    return as_vshort(HALF_TO_INT(even + 0.5f) | HALF_TO_INT(odd + 0.5f) << 16);
}

INLINE void denoise(Scratch m, Planes p, int planes, Tile t, Settings set)
{
    FOR_BLOCKS (x, y, -PAD(HALO), t.cols + PAD(HALO), -HALO, t.rows + HALO, LANES, 1) {
        local short* at = m.samples + y * STRIDE + x;
        put(at, read_samples(p.in[0], t, x, y));
        if (planes == 2) {
            put(at + AREA, read_samples(p.in[1], t, x, y));
            put(at + 2 * AREA, shift_round(read_luma_sums(p.guide, p.guide_size, t, x, y), 2));
        }
    }

    int count = 2 * planes + 2;
#define SUMS(x, y) (m.sums + ((y)*TILE_W + (x)) / LANES * count)
    FOR_VECTORS (x, y, t, 0) {
        SUMS(x, y)[0] = SUMS(x, y)[1] = (vhalf)EXP2_ONE;
        UNROLL
        for (int i = 0; i < planes; ++i) {
            vshort value = get(m.samples + i * AREA + y * STRIDE + x);
            SUMS(x, y)[2 * i + 2] = EXP2_ONE * even_floats(value);
            SUMS(x, y)[2 * i + 3] = EXP2_ONE * odd_floats(value);
        }
    }

    Scaling s = choose_scaling(set, planes);
    float unit = 65536.0f * WEIGHT_UNIT * (1 << s.down) / (1 << s.up);
    vushort scale = (vushort)MIN(exponent_scale(set.h, planes) * unit + 0.5f, 65535.0f);
    vushort origin = (vushort)(WEIGHT_ONE + set.floor * LOG2_E * WEIGHT_UNIT + 0.5f);

    // The offsets that follow the centre in reading order; the others are their mirror images.
    const int window = 2 * SEARCH + 1;
    for (int first = SEARCH + 1; first < (SEARCH + 1) * window; first += BATCH) {
        local const ushort *ahead[BATCH], *behind[BATCH];
        int offset[BATCH];
        for (int i = 0; i < BATCH; ++i) {
            int dx = (first + i) % window - SEARCH, dy = (first + i) / window;
            ahead[i] = measure(m, m.distances + i * SUMS_AREA, t, dx, dy, planes, s);
            behind[i] = ahead[i] - dy * SUMS_STRIDE - dx;
            offset[i] = dy * STRIDE + dx;
        }
        FOR_VECTORS (x, y, t, 0) {
            local const short* at = m.samples + y * STRIDE + x;
            vhalf sums[6];
            UNROLL
            for (int i = 0; i < count; ++i)
                sums[i] = SUMS(x, y)[i];
            UNROLL
            for (int i = 0; i < BATCH; ++i) {
                accumulate(sums, at + offset[i], planes, get_u(ahead[i] + y * SUMS_STRIDE + x), scale, origin);
                accumulate(sums, at - offset[i], planes, get_u(behind[i] + y * SUMS_STRIDE + x), scale, origin);
            }
            UNROLL
            for (int i = 0; i < count; ++i)
                SUMS(x, y)[i] = sums[i];
        }
    }

    FOR_VECTORS (x, y, t, 0) {
        local const short* at = m.samples + y * STRIDE + x;
        vshort first = finish(get(at), SUMS(x, y), 0, set.mix);
        if (planes == 1)
            write_samples(p.out[0], t, x, y, first);
        else
            write_chroma(p.out[0], p.out[1], t, x, y, first, finish(get(at + AREA), SUMS(x, y), 1, set.mix));
    }
}
