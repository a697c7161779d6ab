// The layout of blocks.cl in which neighbouring lanes, or work-items, read neighbouring values.
//
// A row of the tile is dealt into four phases: sample x is in phase x % 4, at the index of its cell, x / 4.
// Each channel of the cells is an array of its own. The arithmetic is in 16 bits.

typedef vshort vcoef;
typedef vushort vsize; // of a coefficient, or a sum of such
typedef short NoiseSample;

#define SIGNAL_AT(x, y) ((y)*SIGNAL_ROW + ((x)&3) * CELLS + ((x) >> 2))
#define SIGNAL_ORIGIN(array) ((array) + LANES + SIGNAL_AT(REACH, REACH))
#define NOISE_AT SIGNAL_AT
#define NOISE_ORIGIN SIGNAL_ORIGIN
#define CELL_AT(i, j) ((j)*CELLS + (i))
#define CELL_ORIGIN(array) ((array) + LANES + CELL_AT(2, 2))
#define UNROLL_GROUPS NO_UNROLL

INLINE vcoef halve(vcoef v) { return v >> 1; }
INLINE vcoef to_coef(vshort v) { return v; }
// A factor from 0 to 1, as scaled() takes it.
INLINE vcoef to_factor(float v) { return splat((int)(32767 * v)); }
INLINE vcoef q15_to_factor(vshort v) { return v; }
INLINE vcoef scaled(vcoef v, vcoef factor) { return mul_q15(v, factor); }
INLINE vshort from_coef(vcoef v) { return v; }
INLINE vsize size_of(vcoef v, vcoef factor) { return as_vushort(mul_q15(abs_s(v), factor)); }
INLINE vsize add_size(vsize sum, vsize size) { return add_sat_u(sum, size); }
INLINE vshort from_size(vsize sum, int most) { return as_vshort(min_u(sum, (vushort)most)); }

// v * weight * clamp(origin - slope * size / 65536, 0, SHARE_ONE) / 32768
INLINE vcoef take_share(vcoef v, vcoef whiten, vshort origin, vshort slope, int weight)
{
    vushort fall = mul_high_u(size_of(v, whiten), as_vushort(slope) & (vushort)0xffff);
    vshort share = as_vshort(min_u(sub_sat_u(as_vushort(origin), fall), (vushort)SHARE_ONE));
    // A power of two would give many ties, which all round up.
    return mul_q15(v, share * splat(weight) - splat(weight == 256));
}

INLINE vshort get_channel(local const short* cell, int channel) { return get(cell + channel * CELL_AREA); }

INLINE void put_channels(local short* cell, const vshort* v, int first, int end)
{
    UNROLL
    for (int channel = 0; channel < MOST_CHANNELS; ++channel)
        if (channel >= first && channel < end)
            put(cell + channel * CELL_AREA, v[channel]);
}

INLINE float get_weight(constant float* row, int n) { return row[n]; }

INLINE void deal(local short* signal, int x, int y, const vshort* v)
{
    ARRAY(vshort, phase, CELL);
    unzip_four(v, phase);
    UNROLL
    for (int k = 0; k < CELL; ++k)
        put(signal + y * SIGNAL_ROW + k * CELLS + (x >> 2), phase[k]);
}

INLINE void collect(local const NoiseSample* noise, int x, int y, vshort* v)
{
    local const short* p = noise + y * SIGNAL_ROW + (x >> 2);
    vshort even_low, even_high, odd_low, odd_high;
    zip(get(p), get(p + 2 * CELLS), &even_low, &even_high);
    zip(get(p + CELLS), get(p + 3 * CELLS), &odd_low, &odd_high);
    zip(even_low, odd_low, v, v + 1);
    zip(even_high, odd_high, v + 2, v + 3);
}

INLINE void get_block(local const short* corner, int2 shift, vcoef* c)
{
    UNROLL
    for (int k = 0; k < 16; ++k)
        c[k] = get(corner + SIGNAL_AT(shift.x + k % 4, shift.y) + k / 4 * SIGNAL_ROW);
}

INLINE void add_block(local NoiseSample* corner, int2 shift, const vcoef* c, vcoef factor)
{
    UNROLL
    for (int k = 0; k < 16; ++k) {
        local short* p = corner + NOISE_AT(shift.x + k % 4, shift.y) + k / 4 * SIGNAL_ROW;
        put(p, get(p) + mul_q15(c[k], factor));
    }
}

// Of 16-bit values.
INLINE void clear(local short* array, int count)
{
    FOR_ITEMS (i, count / LANES)
        put(array + i * LANES, splat(0));
}
