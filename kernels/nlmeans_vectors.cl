// NL-means for one work-item with wide vectors, after Goossens et al. 2010: for each offset q, box-sum the
// squared differences over the whole tile, and use each weight for both q and -q.
//
// Distances are 16-bit and saturate where the weight no longer matters. Weights and their sums are floats,
// for the even and the odd lanes apart, because that split costs no shuffle.

#define MARGIN VECTORS_MARGIN(HALO)
#define STRIDE PITCH(MARGIN)
#define AREA VECTORS_AREA(HALO)
#define BATCH VECTORS_BATCH
#define SUMS_STRIDE (TILE_W + 3 * LANES)
#define SUMS_AREA (SUMS_STRIDE * (TILE_H + SEARCH))
#define NEGLIGIBLE 17 // the x from which 2^-x counts for nothing

#define PAIRED(even, odd) ((ushort16)(even, odd)).s08192a3b4c5d6e7f

typedef struct {
    local short* samples;  // the planes and then the guide, AREA apart
    local float* values;   // the planes again; each row holds its even columns and then its odd ones
    local ushort* columns; // vertical sums of squared differences
    local ushort* weights; // BATCH regions
    local ushort* scales;  // of the weights' exponent, for each row of cells
    local float8* sums;    // for each vector: total weight, then each plane's sum; even lanes, then odd
} Scratch;

#define SCRATCH(planes)                                                                                      \
    VECTORS_ARRAYS(HALO, planes, SUMS_AREA, (TILE_W * TILE_H / CELL));                                       \
    Scratch scratch = {samples + HALO * STRIDE + PAD(MARGIN),                                                \
                       values + HALO * STRIDE + PAD(MARGIN) / 2,                                             \
                       columns,                                                                              \
                       weights,                                                                              \
                       scales,                                                                               \
                       sums}

// How distances fit 16 bits: squares are shifted down for a large h, and sums up for a small one.
typedef struct {
    int down, up;
    int varies;            // h differs within the tile, so a pair shares its distance and not its weight
    vushort guide;         // multiplies the guide's squares, in 65536ths
    vushort scale, origin; // of the weights' exponent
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
    _Pragma("unroll 4") for (int y = 0; y < rows; ++y)
    {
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

// The sum of SIDE neighbours. Loads two apart hold half of them in each lane, and the other half in the
// lane's partner; that takes fewer unaligned loads than one for each neighbour.
INLINE vushort sum_across(local const ushort* p)
{
    vushort first = get_u(p), last = get_u(p + 2 * PATCH);
    vushort own = add_sat_u(first, last), partners = PAIRED(last.even, first.odd);
    UNROLL
    for (int i = 1; i < PATCH; ++i) {
        own = add_sat_u(own, get_u(p + 2 * i));
        partners = add_sat_u(partners, get_u(p + 2 * i));
    }
    return add_sat_u(own, PAIRED(partners.odd, partners.even));
}

// The top half of a float is enough for exp2_weight()'s trick: 128 units to a power of two.
#define WEIGHT_UNIT 128
#define WEIGHT_ONE ((int)(EXP2_ORIGIN / 65536))

INLINE vushort weight_bits(vushort distance, vushort scale, vushort origin)
{
    return min_u(sub_sat_u(origin, mul_high_u(distance, scale)), (vushort)WEIGHT_ONE);
}

INLINE void weigh(local ushort* out, local const ushort* columns, int cols, int rows, Scaling s, int up,
                  int varies)
{
    FOR_BLOCKS (x, y, 0, cols, 0, rows, LANES, 1) {
        vushort sum = sum_across(columns + y * SUMS_STRIDE + x);
        if (up)
            sum = min_u(sum, (vushort)(0xffff >> up)) << (vushort)up;
        STORE(local, ushort, out + y * SUMS_STRIDE + x, varies ? sum : weight_bits(sum, s.scale, s.origin));
    }
}

// Fills `out` with weight(p, q) for every p such that p or p + q is in the tile, and returns where p = 0 is.
INLINE local const ushort* measure(Scratch m, local ushort* out, Tile t, int dx, int dy, int planes,
                                   Scaling s)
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
    if (s.up || s.varies)
        weigh(out, m.columns, cols, rows, s, s.up, s.varies);
    else
        weigh(out, m.columns, cols, rows, s, 0, 0);
    return out + dy * SUMS_STRIDE + left;
}

INLINE float8 even_floats(vshort v) { return TO_FLOAT8(as_int8(v) & 0xffff); }
INLINE float8 odd_floats(vshort v) { return TO_FLOAT8(as_int8(v) >> 16); }

// Where every other value from column x on lies in a row of `values`.
INLINE int every_other(int x) { return (x & 1) * (STRIDE / 2) + (x >> 1); }

INLINE void accumulate(float8* sums, local const float* values, int2 at, int planes, vushort weights)
{
    uint8 bits = as_uint8(weights);
    float8 even = as_float8(bits << 16), odd = as_float8(bits & 0xffff0000);
    sums[0] += even;
    sums[1] += odd;
    FOR_UNROLLED (i, planes, 2) {
        sums[2 * i + 2] += even * LOAD_FLOAT8(values + i * AREA + at.x);
        sums[2 * i + 3] += odd * LOAD_FLOAT8(values + i * AREA + at.y);
    }
}

INLINE Scaling choose_scaling(Scratch m, Tile t, Strength h, NlMeansSettings set, int planes)
{
    float least = FLT_MAX, most = 0, guide = planes == 2 ? set.guide * set.guide : 0;
    FOR_BLOCKS (x, y, 0, t.cols, 0, t.rows, CELL, CELL) {
        float here = strength_in_cell(h, (t.x + x) / CELL, (t.y + y) / CELL);
        least = MIN(least, here);
        most = MAX(most, here);
    }
    Scaling s = {.varies = least < most};
    float largest_sum = (NEGLIGIBLE + set.floor * LOG2_E) / EXPONENT_SCALE(most, planes);
    while (s.down < 15 && (largest_sum > 65535 << s.down || guide > 1 << s.down))
        ++s.down;
    // Where h is under about a quarter of the tile's largest, it acts as that quarter.
    while (s.up < 15 && EXPONENT_SCALE(least, planes) * WEIGHT_UNIT * (1 << s.down) > 1 << s.up &&
           largest_sum * (2 << s.up) <= 65535 << s.down)
        ++s.up;

    float unit = 65536.0f * WEIGHT_UNIT * (1 << s.down) / (1 << s.up);
    s.guide = (vushort)MIN(guide * (65536 >> s.down), 65535.0f);
    s.scale = round_to_ushort((vfloat)(unit * EXPONENT_SCALE(most, planes)));
    s.origin = (vushort)(WEIGHT_ONE + set.floor * LOG2_E * WEIGHT_UNIT + 0.5f);
    FOR_BLOCKS (x, y, 0, t.cols, 0, t.rows, LANES, CELL) {
        vfloat here = strength_at(h, t, x, y);
        STORE(local, ushort, m.scales + y / CELL * TILE_W + x,
              round_to_ushort(unit * EXPONENT_SCALE(here, planes)));
    }
    return s;
}

// A batch of offsets: where their weights are, and their values from a sample's own.
typedef struct {
    local const ushort* weights[2 * BATCH];
    int2 values[2 * BATCH];
} Batch;

#define SUMS(x, y) (m.sums + ((y)*TILE_W + (x)) / LANES * (2 * planes + 2))

INLINE void add_batch(Scratch m, const Batch* batch, Tile t, int planes, Scaling s, int varies)
{
    FOR_VECTORS (x, y, t, 0) {
        vushort scale = get_u(m.scales + y / CELL * TILE_W + x);
        float8 sums[6];
        FOR_UNROLLED (i, 2 * planes + 2, 6)
            sums[i] = SUMS(x, y)[i];
        UNROLL
        for (int i = 0; i < 2 * BATCH; ++i) {
            vushort stored = get_u(batch->weights[i] + y * SUMS_STRIDE + x);
            accumulate(sums, m.values + y * STRIDE + x / 2, batch->values[i], planes,
                       varies ? weight_bits(stored, scale, s.origin) : stored);
        }
        FOR_UNROLLED (i, 2 * planes + 2, 6)
            SUMS(x, y)[i] = sums[i];
    }
}

INLINE vshort finish(vshort sample, local const float8* sums, int plane, float mix)
{
    float8 even = even_floats(sample), odd = odd_floats(sample);
    even += mix * (sums[2 * plane + 2] / sums[0] - even);
    odd += mix * (sums[2 * plane + 3] / sums[1] - odd);
    return as_vshort(TO_INT8(even + 0.5f) | TO_INT8(odd + 0.5f) << 16);
}

INLINE void denoise(Scratch m, FRAMES, int planes, Tile t, Strength h, NlMeansSettings set)
{
    FOR_BLOCKS (x, y, -PAD(HALO), t.cols + PAD(HALO), -HALO, t.rows + HALO, LANES, 1) {
        local short* at = m.samples + y * STRIDE + x;
        put(at, read_samples(first, t, x, y));
        if (planes == 2) {
            put(at + AREA, read_samples(second, t, x, y));
            put(at + 2 * AREA, SHIFT_ROUND(read_luma_sums(luma, luma_size, t, x, y), 2));
        }
        FOR_UNROLLED (i, planes, 2) {
            local float8* value = (local float8*)(m.values + i * AREA + y * STRIDE + x / 2);
            value[0] = even_floats(get(at + i * AREA));
            value[STRIDE / 16] = odd_floats(get(at + i * AREA));
        }
    }

    FOR_VECTORS (x, y, t, 0) {
        SUMS(x, y)[0] = SUMS(x, y)[1] = (float8)EXP2_ONE;
        FOR_UNROLLED (i, planes, 2) {
            vshort value = get(m.samples + i * AREA + y * STRIDE + x);
            SUMS(x, y)[2 * i + 2] = EXP2_ONE * even_floats(value);
            SUMS(x, y)[2 * i + 3] = EXP2_ONE * odd_floats(value);
        }
    }

    Scaling s = choose_scaling(m, t, h, set, planes);

    // The offsets that follow the centre in reading order; the others are their mirror images.
    const int window = 2 * SEARCH + 1;
    for (int offset = SEARCH + 1; offset < (SEARCH + 1) * window; offset += BATCH) {
        Batch batch;
        for (int i = 0; i < BATCH; ++i) {
            int dx = (offset + i) % window - SEARCH, dy = (offset + i) / window;
            batch.weights[2 * i] = measure(m, m.weights + i * SUMS_AREA, t, dx, dy, planes, s);
            batch.weights[2 * i + 1] = batch.weights[2 * i] - dy * SUMS_STRIDE - dx;
            batch.values[2 * i] = (int2)(every_other(dx), every_other(dx + 1)) + dy * STRIDE;
            batch.values[2 * i + 1] = (int2)(every_other(-dx), every_other(1 - dx)) - dy * STRIDE;
        }
        if (s.varies)
            add_batch(m, &batch, t, planes, s, 1);
        else
            add_batch(m, &batch, t, planes, s, 0);
    }

    FOR_VECTORS (x, y, t, 0) {
        local const short* at = m.samples + y * STRIDE + x;
        vshort result = finish(get(at), SUMS(x, y), 0, set.mix);
        if (planes == 1)
            write_samples(out_first, t, x, y, result);
        else
            write_chroma(out_first, out_second, t, x, y, result,
                         finish(get(at + AREA), SUMS(x, y), 1, set.mix));
    }
}
