// Shrinkage in overlapping 4x4 DCT blocks (Yaroslavsky 1996; Yu and Sapiro 2011), for dct and temporal.
//
// It finds the part of a signal that is noise. For every block of 2^effort shifted grids,
//
//   e(k) = |coefficient k| / the noise's sigma in that band
//   m(k) = OWN * e(k) + the sum of e over k's four neighbours + the sum of all e / 2^ALL_SHIFT
//   noise = the inverse transform of  cap * clamp(origin - slope * m(k), 0, 1) * coefficient k
//
// and the grids' results are averaged. Counting the neighbours tells faint structure from noise far better
// than a threshold on the coefficient alone. The transform is the integer one of H.264.
//
// Each lane works on a block of its own. For that, a row of the tile is dealt into four phases: sample x
// is in phase x % 4, at the index of its cell, x / 4.

#include "strength.cl"

#define PHASED_ORIGIN(array) ((array) + LANES + ABOVE * PHASED_ROW + 2)
#define CELL_ORIGIN(array) ((array) + CELLS + 2)
#define FIRST_CELL (SOLO ? -2 : -1)

#define FOR_CELLS(i, j, t)                                                                                   \
    FOR_BLOCKS (i, j, FIRST_CELL, (t).cols / CELL + 1, -1, ((t).rows + CELL - 1) / CELL + 1, LANES, 1)
// Four vectors at a time, over all that the blocks cover.
#define FOR_SPAN(x, y, t)                                                                                    \
    FOR_BLOCKS (x, y, -8, (t).cols + 8, -ABOVE, ROUND_UP((t).rows, CELL) + ABOVE, CELL * LANES, 1)

#define SIGNAL_BITS 3 // fractional
#define NOISE_BITS 6
#define SHARE_ONE 64

INLINE void deal(local short* phased, int x, int y, const vshort* v)
{
    vshort phase[CELL];
    unzip_four(v, phase);
    UNROLL
    for (int k = 0; k < CELL; ++k)
        put(phased + y * PHASED_ROW + k * CELLS + (x >> 2), phase[k]);
}

INLINE void collect(local const short* phased, int x, int y, vshort* v)
{
    local const short* p = phased + y * PHASED_ROW + (x >> 2);
    vshort even[2], odd[2];
    zip(get(p), get(p + 2 * CELLS), even, even + 1);
    zip(get(p + CELLS), get(p + 3 * CELLS), odd, odd + 1);
    zip(even[0], odd[0], v, v + 1);
    zip(even[1], odd[1], v + 2, v + 3);
}

INLINE void clear(local short* array, int count)
{
    FOR_ITEMS (i, count / LANES)
        put(array + i * LANES, splat(0));
}

// Rows of (1 1 1 1), (1 .5 -.5 -1), (1 -1 -1 1) and (.5 -1 1 -.5): the odd ones have a norm of sqrt(2.5).
INLINE void forward(vshort* v, int step)
{
    vshort a = v[0] + v[3 * step], b = v[step] + v[2 * step], c = v[0] - v[3 * step],
           d = v[step] - v[2 * step];
    v[0] = a + b;
    v[step] = c + (d >> 1);
    v[2 * step] = a - b;
    v[3 * step] = (c >> 1) - d;
}

INLINE void inverse(vshort* v, int step)
{
    vshort a = v[0] + v[2 * step], b = v[0] - v[2 * step];
    vshort c = v[step] + (v[3 * step] >> 1), d = (v[step] >> 1) - v[3 * step];
    v[0] = a + c;
    v[step] = b + d;
    v[2 * step] = b - d;
    v[3 * step] = a - c;
}

// How many of coefficient k's two indices are odd, which decides its norm.
#define ODD_INDICES(k) (((k)&1) + ((k) >> 2 & 1))

// What all blocks of a plane share.
typedef struct {
    short whiten[16]; // scales each coefficient to the noise of the weakest band, in Q15
    float unit;       // what a map's sigma of 1 then amounts to
    int origin;
    int effort;
} Bands;

INLINE Bands make_bands(Strength s, int level, float origin, int effort)
{
    float noise[5], least = 1e9f;
    for (int order = 0; order <= 4; ++order)
        noise[order] = band(s, level, order);
    // A band far weaker than the rest would cost the others their precision.
    for (int order = 1; order <= 4; ++order)
        least = MIN(least, MAX(noise[order], noise[1] / 4));
    Bands bands = {.unit = least * 2.5f * (1 << SIGNAL_BITS), .origin = origin * SHARE_ONE, .effort = effort};
    UNROLL
    for (int k = 0; k < 16; ++k) {
        float norm = ODD_INDICES(k) == 0 ? 4 : ODD_INDICES(k) == 1 ? 3.1622777f : 2.5f;
        bands.whiten[k] = 32767 * 2.5f / norm * least / MAX(noise[MIN(k / 4 + k % 4, 4)], least);
    }
    return bands;
}

// The value of `slopes` for a cell with noise of this sigma.
INLINE vshort cell_slope(Bands bands, float slope, vfloat sigma)
{
    return as_vshort(round_to_ushort(65536 * SHARE_ONE * slope / (bands.unit * sigma + 1e-6f)));
}

// Replaces a block by its noise, times 2^(NOISE_BITS - 1), and returns the sum of its shares. With
// WITH_DC the block's mean is judged like the rest; otherwise `dc` is its noise.
INLINE vshort shrink(vshort* c, const vshort* whiten, vushort origin, vushort slope, vshort dc)
{
    UNROLL
    for (int i = 0; i < CELL; ++i)
        forward(c + CELL * i, 1);
    UNROLL
    for (int i = 0; i < CELL; ++i)
        forward(c + i, CELL);

    vushort e[16], all = (vushort)0;
    UNROLL
    for (int k = WITH_DC ? 0 : 1; k < 16; ++k) {
        e[k] = as_vushort(mul_q15(abs_s(c[k]), whiten[k]));
        all = add_sat_u(all, e[k]);
    }
    all >>= ALL_SHIFT;
    if (!WITH_DC) {
        e[0] = (e[1] + e[4]) >> 1;
        c[0] = dc;
    }

    vshort shares = splat(0);
    UNROLL
    for (int k = WITH_DC ? 0 : 1; k < 16; ++k) {
        // Past the block's border, the neighbour on the other side counts again.
        int u = k % 4, v = k / 4;
        vushort across = e[u ? k - 1 : k + 1] + e[u < 3 ? k + 1 : k - 1];
        vushort down = e[v ? k - 4 : k + 4] + e[v < 3 ? k + 4 : k - 4];
        vushort own = e[k] + e[k];
        if (OWN == 4)
            own = add_sat_u(own, own);
        vushort m = add_sat_u(add_sat_u(across, down), add_sat_u(own, all));
        vshort share = as_vshort(min_u(sub_sat_u(origin, mul_high_u(m, slope)), (vushort)SHARE_ONE));
        shares += share;
        // 512 * 4 / the norm squared
        c[k] = mul_q15(c[k], share * splat(ODD_INDICES(k) == 0 ? 128 : ODD_INDICES(k) == 1 ? 205 : 328));
    }

    UNROLL
    for (int i = 0; i < CELL; ++i)
        inverse(c + i, CELL);
    UNROLL
    for (int i = 0; i < CELL; ++i)
        inverse(c + CELL * i, 1);
    return shares;
}

// The cells' arrays. Where WITH_DC, `caps` (Q15) limits the shares and `shares` sums them, each grid's
// as a part of 16 * SHARE_ONE. Otherwise `coarse` holds the noise of the picture at half size.
typedef struct {
    local short* slopes;
    local short *caps, *shares;
    local short* coarse;
} Cells;

#define COARSE_ORIGIN(array) ((array) + LANES + 2 * COARSE_ROW + 2)

INLINE vshort coarse_mean(local const short* coarse, int i, int j, int2 shift)
{
    local const short* left =
        coarse + (2 * j + (shift.y >> 1)) * COARSE_ROW + i + (shift.x < 0 ? CELLS - 1 : 0);
    local const short* right = left + (shift.x < 0 ? 1 - CELLS : CELLS);
    return (((get(left) + get(right)) >> 1) + ((get(left + COARSE_ROW) + get(right + COARSE_ROW)) >> 1) +
            splat(2)) >>
           2;
}

// Any 2, 4, 8 or 16 from the start are spread evenly.
constant char kShifts[16][2] = {{0, 0}, {-2, -2}, {1, -1}, {-1, 1},  {-2, 0}, {0, -2}, {1, 1},  {-1, -1},
                                {1, 0}, {-1, -2}, {0, 1},  {-2, -1}, {-1, 0}, {1, -2}, {0, -1}, {-2, 1}};

// Adds the noise in `signal` to `noise`.
INLINE void find_noise(local const short* signal, local short* noise, Cells cells, Tile t, Bands bands)
{
    vshort whiten[16];
    UNROLL
    for (int k = 0; k < 16; ++k)
        whiten[k] = splat(bands.whiten[k]);

    for (int grid = 0; grid < 1 << bands.effort; ++grid) {
        int2 shift = (int2)(kShifts[grid][0], kShifts[grid][1]);
        int column[CELL];
        UNROLL
        for (int k = 0; k < CELL; ++k)
            column[k] = ((shift.x + k) & 3) * CELLS + ((shift.x + k) >> 2) + shift.y * PHASED_ROW;

        int last = (t.rows + CELL - 1) / CELL + (shift.y < 0);
        FOR_BLOCKS (i, j, FIRST_CELL, t.cols / CELL + 1, -(shift.y > 0), last, LANES, 1) {
            int at = CELL * j * PHASED_ROW + i, cell = j * CELLS + i;
            vshort c[16];
            UNROLL
            for (int k = 0; k < 16; ++k)
                c[k] = get(signal + at + k / 4 * PHASED_ROW + column[k % 4]);
            vshort dc = !WITH_DC && cells.coarse ? coarse_mean(cells.coarse, i, j, shift) : splat(0);
            vushort slope = as_vushort(get(cells.slopes + cell)) & (vushort)0xffff;
            vshort shares = shrink(c, whiten, (vushort)bands.origin, slope, dc);

            vshort weight = (WITH_DC ? get(cells.caps + cell) : splat(32767)) >> splat(bands.effort - 1);
            if (WITH_DC)
                put(cells.shares + cell, get(cells.shares + cell) + shares);
            UNROLL
            for (int k = 0; k < 16; ++k) {
                local short* p = noise + at + k / 4 * PHASED_ROW + column[k % 4];
                put(p, get(p) + mul_q15(c[k], weight));
            }
        }
        sync();
    }
}
