// Non-local means (Buades, Coll and Morel 2005), in one pass over memory.
//
//   d(p, q) = the mean squared difference of the patches of radius PATCH around p and p + q
//   weight(p, q) = exp(-max(d(p, q) / h^2 - floor, 0)),   |qx|, |qy| <= SEARCH
//   out(p) = in(p) + mix * (sum of weight(p, q) * in(p + q) / sum of weight(p, q) - in(p))
//
// U and V share one weight: d is the mean of theirs, plus half that of `guide` times the half-size luma.
//
// There are three bodies. Each defines SCRATCH(planes), and denoise() for one tile.

#include "strength.cl"

#define SIDE (2 * PATCH + 1)
#define HALO (PATCH + SEARCH)

// Luma uses only the first of each pair; chroma both, and `luma`. Mesa would keep a struct of these in
// memory.
#define FRAMES Source first, Source second, Source luma, int2 luma_size, Target out_first, Target out_second

// Turns the sum of squared differences over a patch into the x of the weight 2^-x.
#define EXPONENT_SCALE(h, planes) (LOG2_E / (SIDE * SIDE * (planes) * ((h) * (h) + 2e-3f)))

#if SOLO
#include "nlmeans_vectors.cl"
#elif WIDE
#include "nlmeans_rows.cl"
#else
#include "nlmeans_blocks.cl"
#endif

#if PLANES == 1
kernel void nlmeans_luma(SOURCE(in), TARGET(out), int2 size, STRENGTH(h), NlMeansSettings settings)
{
    SCRATCH(1);
    denoise(scratch, source(in), source(in), source(in), size, target(out), target(out), 1, this_tile(size),
            strength(h), settings);
}
#else
kernel void nlmeans_chroma(SOURCE(in_u), SOURCE(in_v), TARGET(out_u), TARGET(out_v), int2 size, SOURCE(luma),
                           int2 luma_size, STRENGTH(h), NlMeansSettings settings)
{
    SCRATCH(2);
    denoise(scratch, source(in_u), source(in_v), source(luma), luma_size, target(out_u), target(out_v), 2,
            this_tile(size), strength(h), settings);
}
#endif
