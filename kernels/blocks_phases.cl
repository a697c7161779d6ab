// The layout of blocks.cl in which neighbouring lanes, or work-items, read neighbouring values.
//
// A row of the tile is stored as four phases, by the column modulo 4:
//
//   | 0 4 8 ... | 1 5 9 ... | 2 6 10 ... | 3 7 11 ... |
//
// Each channel of the cells is an array of its own. The arithmetic is in 16 bits.

typedef vshort vcoef;
typedef vushort vsize; // of a coefficient, or a sum of such

#define SIGNAL_AT(x, y) ((y)*SIGNAL_ROW + ((x)&3) * CELLS + ((x) >> 2))
#define SIGNAL_ORIGIN(array) ((array) + LANES + SIGNAL_AT(REACH, REACH))
#define CELL_AT(i, j) ((j)*CELLS + (i))
#define CELL_ORIGIN(array) ((array) + LANES + CELL_AT(2, 2))

#define HALF(v) ((v) >> 1)
// Makes up for the smaller norm of the transform's odd rows, unless the coefficients already do.
#define ODD_GAIN(v) (v)

// A factor from 0 to 1, as the next three take it.
INLINE vcoef to_factor(float v) { return splat((int)(32767 * v)); }
INLINE vshort scaled(vcoef v, vcoef factor) { return mul_q15(v, factor); }
INLINE vsize size_of(vcoef v, vcoef factor) { return as_vushort(mul_q15(abs_s(v), factor)); }
INLINE vsize add_size(vsize sum, vcoef v, vcoef factor) { return add_sat_u(sum, size_of(v, factor)); }
INLINE vshort from_size(vsize sum, int most) { return as_vshort(min_u(sum, (vushort)most)); }

INLINE vshort get_channel(local const short* cell, int channel) { return get(cell + channel * CELL_AREA); }

// A channel's sum over the four cells that meet at a corner.
INLINE vshort around(local const short* cell, int channel)
{
    return get_channel(cell, channel) + get_channel(cell + CELL_AT(-1, 0), channel) +
           get_channel(cell + CELL_AT(0, -1), channel) + get_channel(cell + CELL_AT(-1, -1), channel);
}

// A channel's mean over the four places diagonally beside a corner.
INLINE vfloat mean_of_diagonals(local const short* cell, int channel)
{
#define DIAGONAL(i, j) as_vushort(get_channel(cell + CELL_AT(i, j), channel))
    vushort above = DIAGONAL(-1, -1) + DIAGONAL(1, -1), below = DIAGONAL(-1, 1) + DIAGONAL(1, 1);
    return to_float(as_vshort(((above >> 1) + (below >> 1) + (vushort)1) >> 1));
}

INLINE void put_channels(local short* cell, const vshort* v, int first, int end)
{
    UNROLL
    for (int channel = 0; channel < MOST_CHANNELS; ++channel)
        if (channel >= first && channel < end)
            put(cell + channel * CELL_AREA, v[channel]);
}

// A network's weights, which may be read after the next sync(). `room` is not needed in this layout.
typedef constant float* Weights;
INLINE Weights fetch_weights(constant float* weights, int count, local short* room) { return weights; }
INLINE float get_weight(Weights weights, int index) { return weights[index]; }

INLINE void deal(local short* signal, int x, int y, const vshort* v)
{
    ARRAY(vshort, phase, CELL);
    unzip_four(v, phase);
    UNROLL
    for (int k = 0; k < CELL; ++k)
        put(signal + y * SIGNAL_ROW + k * CELLS + (x >> 2), phase[k]);
}

// Replaces what deal() has stored by its difference from `v`.
INLINE void deal_difference(local short* signal, int x, int y, const vshort* v)
{
    ARRAY(vshort, phase, CELL);
    unzip_four(v, phase);
    UNROLL
    for (int k = 0; k < CELL; ++k) {
        local short* p = signal + y * SIGNAL_ROW + k * CELLS + (x >> 2);
        put(p, phase[k] - get(p));
    }
}

// What deal() has stored.
INLINE void get_run(local const short* signal, int x, int y, vshort* v)
{
    local const short* p = signal + y * SIGNAL_ROW + (x >> 2);
    vshort even_low, even_high, odd_low, odd_high;
    zip(get(p), get(p + 2 * CELLS), &even_low, &even_high);
    zip(get(p + CELLS), get(p + 3 * CELLS), &odd_low, &odd_high);
    zip(even_low, odd_low, v, v + 1);
    zip(even_high, odd_high, v + 2, v + 3);
}

// Deals the means of 2^level x 2^level samples, for a level of 1 or 2. The tile counts in those.
INLINE void deal_means(local short* signal, Source in, int2 size, Tile t, int level)
{
    Tile full = make_tile(t.x << level, t.y << level, 0, 0, size.x, size.y);
    FOR_SPAN (x, y, t) {
        ARRAY(vshort, means, CELL);
        means[0] = means[1] = means[2] = means[3] = splat(0);
        // Each part is pushed in from the right, since GPUs keep no array in registers that a variable
        // indexes.
        for (int part = 0; part < 1 << level; ++part) {
            ARRAY(vshort, row, CELL);
            vshort a = splat(0), b = a, c = a, d = a;
            for (int i = 0; i < 1 << level; ++i) {
                read_four(in, full, x * (1 << level) + part * CELL * LANES, y * (1 << level) + i, row);
                a += row[0], b += row[1], c += row[2], d += row[3];
            }
            vshort left = add_pairs(a, b), right = add_pairs(c, d);
            if (level == 1) {
                means[0] = means[2], means[1] = means[3];
                means[2] = left << (SIGNAL_BITS - 2), means[3] = right << (SIGNAL_BITS - 2);
            } else {
                means[0] = means[1], means[1] = means[2], means[2] = means[3];
                means[3] = add_pairs(left, right) >> (4 - SIGNAL_BITS);
            }
        }
        deal(signal, x, y, means);
    }
}

INLINE void get_block(local const short* corner, int2 shift, vcoef* c)
{
    UNROLL
    for (int k = 0; k < 16; ++k)
        c[k] = get(corner + SIGNAL_AT(shift.x + k % 4, shift.y) + k / 4 * SIGNAL_ROW);
}
