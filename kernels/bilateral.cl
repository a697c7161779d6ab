// The bilateral filter (Tomasi and Manduchi 1998).
//
//   weight(q) = exp(-|q|^2 / (2 sigma_space^2) - difference(p, p + q)^2 / (2 sigma^2)),  |qx|, |qy| <= RADIUS
//   out(p) = sum of weight(q) * in(p + q) / sum of weight(q)
//
// U and V share one weight, whose squared difference also counts `guide` times the half-size luma.

#include "strength.cl"

#define STRIDE PITCH(RADIUS)
#define AREA TILE_AREA(RADIUS)

// Multiplies a difference so that its square is an exponent for exp2_weight().
#define GAUSSIAN sqrt(0.5f * LOG2_E * EXP2_UNIT)
INLINE vfloat gaussian_scale(vfloat sigma) { return GAUSSIAN / max_f(sigma, (vfloat)0.01f); }

// `p` points into the first of `guides` tiles, AREA apart. The first `planes` of them are filtered.
INLINE void filter(local const float* p, int planes, int guides, vfloat scale, float space, vshort* out)
{
    ARRAY(vfloat, centre, 3);
    ARRAY(vfloat, sum, 2);
    vfloat weights = (vfloat)EXP2_ONE;
    sum[0] = sum[1] = (vfloat)0;
    FOR_UNROLLED (i, guides, 3)
        centre[i] = get_f(p + i * AREA) * scale;

    UNROLL
    for (int dy = -RADIUS; dy <= (MOBILE && guides > 1 ? HIDDEN(RADIUS) : RADIUS); ++dy) {
        local const float* row = BASE(float, p + dy * STRIDE);
        UNROLL
        for (int dx = -RADIUS; dx <= RADIUS; ++dx) {
            if (dx == 0 && dy == 0)
                continue;
            ARRAY(vfloat, difference, 3);
            vfloat exponent = (vfloat)(EXP2_ORIGIN - space * (dx * dx + dy * dy));
            FOR_UNROLLED (i, guides, 3) {
                difference[i] = get_f(row + i * AREA + dx) * scale - centre[i];
                exponent -= difference[i] * difference[i];
            }
            vfloat weight = exp2_weight(exponent);
            weights += weight;
            FOR_UNROLLED (i, planes, 2)
                sum[i] += weight * difference[i];
        }
    }
    FOR_UNROLLED (i, planes, 2)
        out[i] = round_to_short(get_f(p + i * AREA) + sum[i] / (weights * scale));
}

kernel void bilateral_luma(SOURCE(in), TARGET(out), int2 size, STRENGTH(sigma), float sigma_space)
{
    BILATERAL_ARRAYS(RADIUS, 1);
    local float* p = ORIGIN(tiles, RADIUS);
    Tile t = this_tile(size);
    FOR_VECTORS (x, y, t, RADIUS)
        put_f(p + y * STRIDE + x, to_float(read_samples(source(in), t, x, y)));
    sync();

    Strength sigma = strength(sigma);
    float space = GAUSSIAN / sigma_space;
    FOR_VECTORS (x, y, t, 0) {
        vshort luma;
        filter(p + y * STRIDE + x, 1, 1, gaussian_scale(strength_at(sigma, t, x, y)), space * space, &luma);
        write_samples(target(out), t, x, y, luma);
    }
}

kernel void bilateral_chroma(SOURCE(in_u), SOURCE(in_v), TARGET(out_u), TARGET(out_v), int2 size,
                             SOURCE(luma), int2 luma_size, STRENGTH(sigma), float sigma_space, float guide)
{
    BILATERAL_ARRAYS(RADIUS, 3);
    local float* p = ORIGIN(tiles, RADIUS);
    Tile t = this_tile(size);
    FOR_VECTORS (x, y, t, RADIUS) {
        local float* at = p + y * STRIDE + x;
        put_f(at, to_float(read_samples(source(in_u), t, x, y)));
        put_f(at + AREA, to_float(read_samples(source(in_v), t, x, y)));
        put_f(at + 2 * AREA, to_float(read_luma_sums(source(luma), luma_size, t, x, y)) * (guide / 4));
    }
    sync();

    Strength sigma = strength(sigma);
    float space = GAUSSIAN / sigma_space;
    FOR_VECTORS (x, y, t, 0) {
        ARRAY(vshort, uv, 2);
        filter(p + y * STRIDE + x, 2, 3, gaussian_scale(strength_at(sigma, t, x, y)), space * space, uv);
        write_chroma(target(out_u), target(out_v), t, x, y, uv[0], uv[1]);
    }
}
