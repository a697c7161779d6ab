// The layout of blocks.cl for embedded GPUs. There an access to memory costs five to ten instructions
// whatever its width, provided that it is aligned to that width, and a multiply-add in floats costs one.
//
// Rows lie as in the picture, and the channels of a cell lie together, so a work-item takes four values at
// once. blocks_phases.cl says what each function does.

typedef float vcoef;
typedef float vsize;

#define SIGNAL_AT(x, y) ((y)*SIGNAL_ROW + (x))
#define SIGNAL_ORIGIN(array) ((array) + SIGNAL_AT(REACH, REACH))
#define CELL_AT(i, j) (((j)*CELLS + (i)) * MOST_CHANNELS)
#define CELL_ORIGIN(array) ((array) + CELL_AT(2, 2))

#define ELEMENT(v, n) ((n) % 4 == 0 ? (v).x : (n) % 4 == 1 ? (v).y : (n) % 4 == 2 ? (v).z : (v).w)
#define PART_AT(p) (*(local Part*)(p))

// 1.5 * 2^23. Once this is added, the low bits of a float count whole numbers.
#define ROUNDER 12582912.0f

#define HALF(v) ((v)*0.5f)
#define ODD_GAIN(v) ((v)*1.6f)

INLINE vcoef to_factor(float v) { return v; }
INLINE vshort scaled(vcoef v, vcoef factor) { return convert_int_rte(v * factor); }
INLINE vsize add_size(vsize sum, vcoef v, vcoef factor) { return sum + fabs(v) * factor; }
INLINE vshort from_size(vsize sum, int most) { return as_int(MIN(sum, (float)most) + ROUNDER) & 0xffff; }

// v * factor, rounded to nearest.
INLINE Part to_part(float4 v, float factor) { return as_short8(v * factor + ROUNDER).even; }

INLINE vshort get_channel(local const short* cell, int channel)
{
    short4 four = ((local const short4*)cell)[channel / 4];
    return ELEMENT(four, channel);
}

INLINE vshort around(local const short* cell, int channel)
{
    local const Part* p = BASE(Part, cell) + channel / 4;
    Part sums = p[0] + p[CELL_AT(-1, 0) / 4] + p[CELL_AT(0, -1) / 4] + p[CELL_AT(-1, -1) / 4];
    return ELEMENT(sums, channel);
}

INLINE vfloat mean_of_diagonals(local const short* cell, int channel)
{
#define DIAGONAL(i, j) ((local const ushort4*)cell)[(CELL_AT(i, j) + channel - channel % 4) / 4]
    ushort4 above = DIAGONAL(-1, -1) + DIAGONAL(1, -1), below = DIAGONAL(-1, 1) + DIAGONAL(1, 1);
    return ((float)ELEMENT(above, channel) + ELEMENT(below, channel)) * 0.25f;
}

INLINE void put_channels(local short* cell, const vshort* v, int first, int end)
{
#define CHANNEL(n) ((n) >= first && (n) < end ? v[n] : 0)
    UNROLL
    for (int n = 0; n < MOST_CHANNELS; n += 4)
        if (n < end)
            ((local short4*)cell)[n / 4] =
                (short4)(CHANNEL(n), CHANNEL(n + 1), CHANNEL(n + 2), CHANNEL(n + 3));
}

// A Mali loads from a fixed place in local memory with one instruction, and from a buffer with five.
typedef local const float* Weights;

INLINE Weights fetch_weights(constant float* weights, int count, local short* room)
{
    FOR_ITEMS (i, count / 4)
        ((local float4*)room)[i] = ((constant float4*)weights)[i];
    return (Weights)room;
}

INLINE float get_weight(Weights weights, int index)
{
    float4 four = ((local const float4*)weights)[index / 4];
    return ELEMENT(four, index);
}

INLINE void deal(local short* signal, int x, int y, const Part* v)
{
    local short* p = BASE(short, signal + SIGNAL_AT(x, y));
    UNROLL
    for (int k = 0; k < CELL; ++k)
        PART_AT(p + k * SIGNAL_ROW) = v[k];
}

INLINE void deal_difference(local short* signal, int x, int y, const Part* v)
{
    local short* p = BASE(short, signal + SIGNAL_AT(x, y));
    UNROLL
    for (int k = 0; k < CELL; ++k)
        PART_AT(p + k * SIGNAL_ROW) = v[k] - PART_AT(p + k * SIGNAL_ROW);
}

INLINE void get_run(local const short* signal, int x, int y, Part* v)
{
    local const short* p = BASE(short, signal + SIGNAL_AT(x, y));
    UNROLL
    for (int k = 0; k < CELL; ++k)
        v[k] = PART_AT(p + k * SIGNAL_ROW);
}

INLINE void deal_means(local short* signal, Source in, int2 size, Tile t, int level)
{
    Tile full = make_tile(t.x << level, t.y << level, 0, 0, size.x, size.y);
    FOR_SPAN (x, y, t)
        for (int n = 0; n < 1 << 2 * level; ++n) {
            int across = n & ((1 << level) - 1), down = n >> level;
            ARRAY(Part, v, CELL);
            read_run(in, full, x * (1 << level) + CELL * across, y * (1 << level) + CELL * down, v);
            local short* p = signal + SIGNAL_AT(x + (CELL * across >> level), y + (CELL * down >> level));
            Part upper = v[0] + v[1], lower = v[2] + v[3];
            Part sums = (short4)(upper.even + upper.odd, lower.even + lower.odd);
            if (level == 1) {
                *(local short2*)p = sums.lo << (SIGNAL_BITS - 2);
                *(local short2*)(p + SIGNAL_ROW) = sums.hi << (SIGNAL_BITS - 2);
            } else {
                *p = (sums.x + sums.y + sums.z + sums.w) >> (4 - SIGNAL_BITS);
            }
        }
}

INLINE void get_block(local const short* corner, int2 shift, vcoef* c)
{
    corner = BASE(short, BASE(short, corner) + shift.y * SIGNAL_ROW);
    UNROLL
    for (int y = 0; y < CELL; ++y) {
        short8 both = (short8)(PART_AT(corner + SIGNAL_AT(-CELL, y)), PART_AT(corner + SIGNAL_AT(0, y)));
        float4 row = convert_float4(shift.x == 0    ? both.s4567
                                    : shift.x == -1 ? both.s3456
                                    : shift.x == -2 ? both.s2345
                                                    : both.s1234);
        c[4 * y] = row.x, c[4 * y + 1] = row.y, c[4 * y + 2] = row.z, c[4 * y + 3] = row.w;
    }
}
