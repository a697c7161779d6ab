// Shrinkage in the undecimated (a trous) wavelet transform (Holschneider et al. 1989; Donoho 1995).
//
//   coarse[0] = in,   coarse[n + 1] = coarse[n] * [1 2 1] x [1 2 1] / 16, taps 2^n apart
//   out = in - (1 - keep) * sum over n of clamp(coarse[n] - coarse[n + 1], -threshold[n], threshold[n])
//
// All LEVELS run on one tile in local memory, so the frame is read once.

#include "strength.cl"

#define HALO ((1 << LEVELS) - 1)
#define STRIDE PITCH(HALO)
#define FRACTION 5 // bits: four samples still sum within 16 signed bits

typedef struct {
    float fixed[5], sigmas[5]; // each level's threshold is their sum
    float keep;
} Shrinkage;

INLINE vshort blur(local const short* p, int spacing)
{
    vshort centre = get(p);
    return shift_round(get(p - spacing) + centre + centre + get(p + spacing), 2);
}

// The border rule holds for each level's own plane, which blurring the extended picture would break.
INLINE void extend_borders(local short* coarse, Tile t, int halo)
{
    int left = -t.x, right = t.width - 1 - t.x, top = -t.y, bottom = t.height - 1 - t.y;
    if (left > -halo || right < t.cols + halo - 1)
        FOR_ITEMS (row, t.rows + 2 * halo) {
            local short* p = coarse + (row - halo) * STRIDE;
            for (int x = -halo; x < left; ++x)
                p[x] = p[left];
            for (int x = right + 1; x < t.cols + halo; ++x)
                p[x] = p[right];
        }
    sync();
    if (top > -halo || bottom < t.rows + halo - 1)
        FOR_VECTORS (x, y, t, halo)
            if (y < top || y > bottom)
                put(coarse + y * STRIDE + x, get(coarse + (y < top ? top : bottom) * STRIDE + x));
    sync();
}

// The band of the noise that each level's detail lies in.
INLINE float noise_in_level(Strength noise, int level)
{
    return level == 0 ? band(noise, 0, 4) : band(noise, MIN(level - 1, 2), level < 4 ? 2 : 1);
}

INLINE void denoise(Source in, Tile t, Shrinkage s, Strength noise, local short* coarse, local short* across,
                    local short* out)
{
    FOR_VECTORS (x, y, t, HALO)
        put(coarse + y * STRIDE + x, read_samples(in, t, x, y) << FRACTION);
    sync();

    vshort share = splat((int)((1 - s.keep) * 32767 + 0.5f));
    UNROLL
    for (int level = 0; level < LEVELS; ++level) {
        int spacing = 1 << level;
        int halo = HALO + 1 - 2 * spacing; // what the later levels need
        Strength threshold = noise;
        threshold.fixed = s.fixed[level] * (1 << FRACTION);
        threshold.per_map = s.sigmas[level] * (1 << FRACTION) * noise_in_level(noise, level) / MAP_UNIT;

        FOR_BLOCKS (x, y, -PAD(halo), t.cols + PAD(halo), -halo - spacing, t.rows + halo + spacing, LANES, 1)
            put(across + y * STRIDE + x, blur(coarse + y * STRIDE + x, spacing));
        sync();
        FOR_VECTORS (x, y, t, halo) {
            vshort fine = get(coarse + y * STRIDE + x),
                   next = blur(across + y * STRIDE + x, spacing * STRIDE);
            put(coarse + y * STRIDE + x, next);
            if (x >= 0 && x < t.cols && y >= 0 && y < t.rows) {
                local short* p = out + y * TILE_W + x;
                vshort limit = round_to_short(strength_at(threshold, t, x, y));
                put(p, (level ? get(p) : fine) - mul_q15(clamp_s(fine - next, -limit, limit), share));
            }
        }
        sync();
        if (halo > 0)
            extend_borders(coarse, t, halo);
    }
}

// The outer lanes of the outermost vectors, whose results nothing uses, read a little past the tile.
#define SLACK (2 * LANES)
#define SCRATCH(name)                                                                                        \
    local short name##_tile[TILE_AREA(HALO) + 2 * SLACK] ALIGNED;                                            \
    local short* name = ORIGIN(name##_tile + SLACK, HALO)

INLINE vshort result(local const short* out, int x, int y)
{
    return shift_round(get(out + y * TILE_W + x), FRACTION);
}

kernel void wavelet_luma(SOURCE(in), TARGET(out), int2 size, Shrinkage shrinkage, STRENGTH(noise))
{
    SCRATCH(coarse);
    SCRATCH(across);
    local short luma[TILE_W * TILE_H] ALIGNED;
    Tile t = this_tile(size);
    denoise(source(in), t, shrinkage, strength(noise), coarse, across, luma);
    FOR_VECTORS (x, y, t, 0)
        write_samples(target(out), t, x, y, result(luma, x, y));
}

kernel void wavelet_chroma(SOURCE(in_u), SOURCE(in_v), TARGET(out_u), TARGET(out_v), int2 size,
                           Shrinkage shrinkage, STRENGTH(noise))
{
    SCRATCH(coarse);
    SCRATCH(across);
    local short uv[2][TILE_W * TILE_H] ALIGNED;
    Tile t = this_tile(size);
    for (int i = 0; i < 2; ++i)
        denoise(i ? source(in_v) : source(in_u), t, shrinkage, strength(noise), coarse, across, uv[i]);
    FOR_VECTORS (x, y, t, 0)
        write_chroma(target(out_u), target(out_v), t, x, y, result(uv[0], x, y), result(uv[1], x, y));
}
