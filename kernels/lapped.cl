// Shrinkage in overlapping 4x4 DCT blocks (Yaroslavsky 1996; Yu and Sapiro 2011), for dct and temporal.
//
// It finds the part of a signal that is noise. A coefficient's size is its magnitude over the sigma of the
// noise in its band, and its share is the part of it that counts as noise:
//
//   share = clamp(origin - slope * size, 0, 1)
//   noise = cap * the inverse transform of (share * coefficient)
//
// Each corner has 2^effort blocks, shifted against each other, and their results are averaged. A corner's
// rule is its slope, its cap, and an origin for each of eight groups of coefficients; judge.cl sets it.
// The transform is the integer one of H.264. Without WITH_DC, a block's mean is not judged.

#include "blocks.cl"
#include "strength.cl"

#define GROUPS 8
#define FIRST_GROUP (WITH_DC ? 0 : 1)
// One digit for each coefficient, from the right:   0 1 3 3 / 2 5 6 6 / 4 6 7 7 / 4 6 7 7
#define GROUP_OF(k) (((k) < 8 ? 0x66523310 : 0x77647764) >> 4 * ((k) % 8) & 7)
// How many of coefficient k's two indices are odd, which decides its norm.
#define ODD_INDICES(k) (((k)&1) + ((k) >> 2 & 1))

// The channels of a rule, after the origins.
#define SLOPE_CHANNEL GROUPS
#define CAP_CHANNEL (GROUPS + 1)

// Rows of (1 1 1 1), (1 .5 -.5 -1), (1 -1 -1 1) and (.5 -1 1 -.5): the odd ones have a norm of sqrt(2.5).
INLINE void forward_four(vcoef* v, int step)
{
    vcoef a = v[0] + v[3 * step], b = v[step] + v[2 * step], c = v[0] - v[3 * step],
          d = v[step] - v[2 * step];
    v[0] = a + b;
    v[step] = c + halve(d);
    v[2 * step] = a - b;
    v[3 * step] = halve(c) - d;
}

INLINE void inverse_four(vcoef* v, int step)
{
    vcoef a = v[0] + v[2 * step], b = v[0] - v[2 * step];
    vcoef c = v[step] + halve(v[3 * step]), d = halve(v[step]) - v[3 * step];
    v[0] = a + c;
    v[step] = b + d;
    v[2 * step] = b - d;
    v[3 * step] = a - c;
}

INLINE void forward(vcoef* c)
{
    UNROLL
    for (int i = 0; i < CELL; ++i)
        forward_four(c + CELL * i, 1);
    UNROLL
    for (int i = 0; i < CELL; ++i)
        forward_four(c + i, CELL);
}

INLINE void inverse(vcoef* c)
{
    UNROLL
    for (int i = 0; i < CELL; ++i)
        inverse_four(c + i, CELL);
    UNROLL
    for (int i = 0; i < CELL; ++i)
        inverse_four(c + CELL * i, 1);
}

// The coefficients of the blocks that start `shift` from the corners at `signal`.
INLINE void read_blocks(local const short* signal, int2 shift, vcoef* c)
{
    get_block(signal, shift, c);
    forward(c);
}

// The noise of the coefficients whose indices sum to 0, 1, 2, 3, and 4 or more; s7 is the weakest of them.
// A band far weaker than the first would cost the others their precision.
INLINE float8 bands_of(Strength s, int level)
{
    float8 bands = (float8)(band(s, level, 0), band(s, level, 1), band(s, level, 2), band(s, level, 3),
                            band(s, level, 4), 0, 0, 0);
    float weakest = MAX(MIN(MIN(bands.s1, bands.s2), MIN(bands.s3, bands.s4)), bands.s1 / 4);
    return MAX(bands, (float8)MAX(weakest, 1e-3f));
}

// Factors that bring all coefficients to the noise of the weakest band, and to the least norm.
INLINE void make_whiten(float8 bands, vcoef* whiten)
{
    UNROLL
    for (int k = 0; k < 16; ++k) {
        int order = k / 4 + k % 4;
        float norm = ODD_INDICES(k) == 0 ? 4 : ODD_INDICES(k) == 1 ? 3.1622777f : 2.5f;
        float own = order == 0   ? bands.s0
                    : order == 1 ? bands.s1
                    : order == 2 ? bands.s2
                    : order == 3 ? bands.s3
                                 : bands.s4;
        whiten[k] = to_factor(2.5f / norm * (bands.s7 / own));
    }
}

// What a whitened coefficient of one sigma comes to, for a map's sigma of 1.
INLINE float whitened_unit(float8 bands) { return bands.s7 * 2.5f * (1 << SIGNAL_BITS); }

// Replaces coefficients by their noise, such that the inverse transform gives NOISE_BITS - 1.
INLINE void shrink(vcoef* c, const vcoef* whiten, local const short* rule)
{
    UNROLL
    for (int k = FIRST_GROUP; k < 16; ++k) {
        // 32768 * 4 / SHARE_ONE / the norm squared
        int weight = ODD_INDICES(k) == 0 ? 256 : ODD_INDICES(k) == 1 ? 410 : 655;
        c[k] = take_share(c[k], whiten[k], get_channel(rule, GROUP_OF(k)), get_channel(rule, SLOPE_CHANNEL),
                          weight);
    }
}

#define COARSE_ORIGIN(array) ((array) + LANES + 2 * COARSE_ROW + 2)

// The noise in the means of blocks, from that of the picture at half size, which is dealt into two phases.
INLINE vshort coarse_mean(local const short* coarse, int i, int j, int2 shift)
{
    local const short* left =
        coarse + (2 * j - (shift.y < -1)) * COARSE_ROW + i + (shift.x < -1 ? CELLS - 1 : 0);
    local const short* right = left + (shift.x < -1 ? 1 - CELLS : CELLS);
    return (((get(left) + get(right)) >> 1) + ((get(left + COARSE_ROW) + get(right + COARSE_ROW)) >> 1) +
            splat(2)) >>
           2;
}

// Any 2, 4, 8 or 16 from the start are spread evenly.
constant char kShifts[16][2] = {{0, 0},  {-2, -2}, {-3, -1}, {-1, -3}, {-2, 0}, {0, -2},  {-3, -3}, {-1, -1},
                                {-3, 0}, {-1, -2}, {0, -3},  {-2, -1}, {-1, 0}, {-3, -2}, {0, -1},  {-2, -3}};

// Adds the noise in `signal` to `noise`. Without WITH_DC, `coarse` may give that of the blocks' means.
INLINE void find_noise(local const short* signal, local NoiseSample* noise, local const short* rules,
                       local const short* coarse, int has_coarse, Tile t, const vcoef* whiten, int effort)
{
    // A lone work-item finishes a row while it is in the cache. A group needs a barrier after each grid.
    int rows = SOLO ? 1 : TILE_H, end = CELL_ROWS(t) + 1;
    for (int top = 0; top < (SOLO ? end : 1); top += rows)
        for (int grid = 0; grid < 1 << effort; ++grid) {
            int2 shift = (int2)(kShifts[grid][0], kShifts[grid][1]);
            FOR_BLOCKS (i, j, SOLO ? -2 : 0, t.cols / CELL + 1, top, MIN(top + rows, end), LANES, 1) {
                local const short* rule = rules + CELL_AT(i, j);
                ARRAY(vcoef, c, 16);
                read_blocks(signal + SIGNAL_AT(CELL * i, CELL * j), shift, c);
                shrink(c, whiten, rule);
                if (!WITH_DC)
                    c[0] = to_coef(has_coarse ? coarse_mean(coarse, i, j, shift) : splat(0));
                inverse(c);
                vshort cap = WITH_DC ? get_channel(rule, CAP_CHANNEL) : splat(32767);
                add_block(noise + NOISE_AT(CELL * i, CELL * j), shift, c,
                          q15_to_factor(cap >> splat(effort - 1)));
            }
            sync();
        }
}
