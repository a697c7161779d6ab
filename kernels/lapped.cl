// Shrinkage in overlapping 4x4 DCT blocks (Yaroslavsky 1996; Yu and Sapiro 2011), for dct and temporal.
//
// It estimates the residual: the part of a signal that is noise, and is to be subtracted.
//
//   residual = cap * inverse DCT of (share * coefficient)
//   share = clamp(origin - slope * size, 0, 1)
//
//   size    a coefficient's magnitude, divided by the sigma of the noise in its frequency band
//   share   the fraction of the coefficient that counts as noise: all of a small one, none of a large one
//   corner  a point of a grid with a spacing of 4 samples
//   group   one of eight sets of coefficients with similar frequency and direction
//   rule    a corner's slope, its cap, and an origin for each group; the network of judge.cl sets it
//
// Each corner has 2^effort blocks, shifted against each other, and their results are averaged. The transform
// is the integer one of H.264. Without WITH_DC, a block's mean is left alone.

#include "blocks.cl"
#include "strength.cl"

#define GROUPS 8
#define FIRST_GROUP (WITH_DC ? 0 : 1)
// The group of coefficient k, packed as one hex digit each from the right:
//
//   0 1 3 3
//   2 5 6 6
//   4 6 7 7
//   4 6 7 7
#define GROUP_OF(k) (((k) < 8 ? 0x66523310 : 0x77647764) >> 4 * ((k) % 8) & 7)
// The same for its kind. Coefficients of one kind have the same norm and the same band of noise:
//
//   0 1 2 4
//   1 3 4 5
//   2 4 6 7
//   4 5 7 5
#define KINDS 8
#define KIND_OF(k) (((k) < 8 ? 0x54314210 : 0x57547642) >> 4 * ((k) % 8) & 7)

// The channels of a rule, after the origins.
#define SLOPE_CHANNEL GROUPS
#define CAP_CHANNEL (GROUPS + 1)

// Rows of (1 1 1 1), (1 .5 -.5 -1), (1 -1 -1 1) and (.5 -1 1 -.5): the odd ones have a norm of sqrt(2.5).
INLINE void forward_four(vcoef* v, int step)
{
    vcoef a = v[0] + v[3 * step], b = v[step] + v[2 * step], c = v[0] - v[3 * step],
          d = v[step] - v[2 * step];
    v[0] = a + b;
    v[step] = c + HALF(d);
    v[2 * step] = a - b;
    v[3 * step] = HALF(c) - d;
}

INLINE void inverse_four(vcoef* v, int step)
{
    vcoef a = v[0] + v[2 * step], b = v[0] - v[2 * step];
    vcoef c = v[step] + HALF(v[3 * step]), d = HALF(v[step]) - v[3 * step];
    v[0] = a + ODD_GAIN(c);
    v[step] = b + ODD_GAIN(d);
    v[2 * step] = b - ODD_GAIN(d);
    v[3 * step] = a - ODD_GAIN(c);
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

// The noise's spectrum, which a work-group computes once.
typedef struct {
    vcoef whiten[KINDS]; // factors of at most 1 that give all coefficients the same sigma
    float unit;          // that sigma, where the map's is 1
    float middle;        // the relative noise in the middle band
    float lean[2]; // log2 of the noise in the coarse band over the finest, and in the mean over the coarse
} Spectrum;

// It may be read after the next sync().
INLINE void describe_spectrum(local Spectrum* spectrum, Strength s, int level)
{
    if (!SOLO && get_local_id(0) > 0)
        return;
    // The noise of the coefficients whose indices sum to 0, 1, 2, 3, and 4 or more.
    float8 bands = (float8)(band(s, level, 0), band(s, level, 1), band(s, level, 2), band(s, level, 3),
                            band(s, level, 4), 0, 0, 0);
    // Scaling to a very weak band would leave the others too few bits.
    float weakest = MAX(MAX(MIN(MIN(bands.s1, bands.s2), MIN(bands.s3, bands.s4)), bands.s1 / 4), 1e-3f);
    bands = MAX(bands, (float8)weakest);
    // The norm of each kind is the product of two rows' norms, which are 2 or sqrt(2.5).
    float8 norms = (float8)(4, 3.1622777f, 4, 2.5f, 3.1622777f, 2.5f, 4, 3.1622777f);
    float8 factors = 2.5f / norms * (weakest / bands.s01223444);
    UNROLL
    for (int kind = 0; kind < KINDS; ++kind, factors = factors.s12345670)
        spectrum->whiten[kind] = to_factor(factors.s0);
    spectrum->unit = weakest * 2.5f * (1 << SIGNAL_BITS);
    spectrum->middle = bands.s2;
    spectrum->lean[0] = QUICK_LOG2(as_int(bands.s1 / bands.s4));
    spectrum->lean[1] = QUICK_LOG2(as_int(bands.s0 / bands.s1));
}

INLINE void get_whiten(local const Spectrum* spectrum, vcoef* whiten)
{
    UNROLL
    for (int kind = 0; kind < KINDS; ++kind)
#if WIDE
        whiten[kind] = ELEMENT(((local const float4*)spectrum)[kind / 4], kind);
#else
        whiten[kind] = spectrum->whiten[kind];
#endif
}

// The residual of the picture at half the size, which is the noise in the blocks' means. Its size is 0 at the
// coarsest level.
typedef struct {
    UNUSED_FIRST;
    global const short* planes;
    int2 size;
    local short* tile; // scratch
} Coarser;

#define LEVEL_AREA(size) (LEVEL_PITCH((size).x) * (size).y)

INLINE Coarser make_coarser(global const short* planes, int2 size, local short* tile)
{
    Coarser c;
    c.planes = planes, c.size = size, c.tile = tile;
    return c;
}

INLINE vshort read_coarser(Coarser c, int plane, int x, int y)
{
    return read_shorts(c.planes + plane * LEVEL_AREA(c.size), LEVEL_PITCH(c.size.x), c.size, x, y, 1);
}

// Both files define two functions. find_noise() computes the residual, and may overwrite `signal` and `work`.
// collect() then reads a run of it, with NOISE_BITS fractional bits.
#if WIDE
#include "lapped_corners.cl"
#else
#include "lapped_grids.cl"
#endif
