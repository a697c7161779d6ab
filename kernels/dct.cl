// Multi-scale DCT denoising (Pierazzo, Morel and Facciolo 2017), with the shrinkage of lapped.cl.
//
// A block cannot tell whether its own mean is noise. So the kernel runs from the coarsest level to the
// finest, on the picture halved `level` times, and takes the noise of each block's mean from the level
// before.
//
//   noise[level] = the noise in (in, halved `level` times), given noise[level + 1]
//   out = in - noise[0]
//
// PLANES is 1 for luma, and 2 for U and V, which share their rules.

#define WITH_DC 0
#define EXTRA_INPUTS 0
#define OUTPUTS GROUPS
#include "judge.cl"

#define LEVEL_AREA(size) (LEVEL_PITCH((size).x) * (size).y)

// Four vectors of the means of 2^level x 2^level samples, with SIGNAL_BITS. The tile counts in those.
INLINE void read_means(Source in, int2 size, Tile t, int level, int x, int y, vshort* means)
{
    Tile full = {t.x << level, t.y << level, 0, 0, size.x, size.y};
    if (level == 0) {
        read_four(in, full, x, y, means);
        UNROLL
        for (int k = 0; k < CELL; ++k)
            means[k] <<= SIGNAL_BITS;
        return;
    }
    UNROLL
    for (int k = 0; k < CELL; ++k)
        means[k] = splat(0);
    // Each part is pushed in from the right, since GPUs keep no array in registers that a variable indexes.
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
}

INLINE void load_coarse(local short* coarse, global const short* plane, int2 size, Tile t)
{
    FOR_BLOCKS (x, y, -4, t.cols / 2 + 2, -1, 2 * CELL_ROWS(t) + 2, 2 * LANES, 1) {
        vshort even, odd;
        unzip(read_shorts(plane, LEVEL_PITCH(size.x), size, t.x / 2 + x, t.y / 2 + y, 1),
              read_shorts(plane, LEVEL_PITCH(size.x), size, t.x / 2 + x + LANES, t.y / 2 + y, 1), &even,
              &odd);
        put(coarse + y * COARSE_ROW + (x >> 1), even);
        put(coarse + y * COARSE_ROW + CELLS + (x >> 1), odd);
    }
}

INLINE void set_rules(local short* rules, local const short* signal, local const short* near, Tile t,
                      Strength s, int level, float8 bands, const vcoef* whiten, constant float* weights)
{
    int spacing = 1 << level;
    FOR_CORNERS(i, j, t)
    {
        RENEW(weights);
        vfloat sigma = (vfloat)s.fixed;
        if (s.sigmas > 0)
            sigma = s.sigmas / MAP_UNIT *
                    to_float(read_shorts(s.map, s.pitch, (int2)(s.cols, s.rows), (t.x / CELL + i) * spacing,
                                         (t.y / CELL + j) * spacing, spacing));
        // Halving a picture halves its white noise.
        sigma *= 1.0f / spacing;
        vfloat scale = reciprocal(sigma * whitened_unit(bands) + 1e-3f);
        ARRAY(vfloat, hidden, WIDTH);
        observe(hidden, weights, signal + SIGNAL_AT(CELL * i, CELL * j), near + CELL_AT(i, j), whiten, bands,
                sigma, scale);
        ARRAY(vfloat, outputs, OUTPUTS);
        think(hidden, weights, outputs);
        write_rule(rules + CELL_AT(i, j), outputs, scale, 1, (vfloat)1);
    }
}

// Level 0 writes the picture; any other writes its noise to `found`.
kernel void dct(SOURCE(first), SOURCE(second), TARGET(out_first), TARGET(out_second), int2 size,
                STRENGTH(sigma), constant float* weights, int effort, int level, int levels,
                global const short* coarser, global short* found)
{
    DCT_ARRAYS(PLANES);
    local short* signal = SIGNAL_ORIGIN(signal_tiles);
    local NoiseSample* noise = NOISE_ORIGIN(noise_tiles);
    local short *rules = CELL_ORIGIN(rule_cells), *near = CELL_ORIGIN(near_cells);

    int2 own_size = (size + (1 << level) - 1) >> level, coarser_size = (own_size + 1) >> 1;
    Tile t = this_tile(own_size);
    Strength s = strength(sigma);
    float8 bands = bands_of(s, level);
    ARRAY(vcoef, whiten, 16);
    make_whiten(bands, whiten);

    for (int plane = 0; plane < PLANES; ++plane)
        FOR_SPAN (x, y, t) {
            ARRAY(vshort, v, CELL);
            read_means(plane ? source(second) : source(first), size, t, level, x, y, v);
            deal(signal + plane * SIGNAL_AREA, x, y, v);
        }
    sync();
    mirror_borders(signal, t);
    survey(signal, rules, near, t, whiten);
    set_rules(rules, signal, near, t, s, level, bands, whiten, weights);
    clear(noise_tiles, NOISE_SHORTS(PLANES));

    for (int plane = 0; plane < PLANES; ++plane) {
        if (level + 1 < levels)
            load_coarse(COARSE_ORIGIN(coarse), coarser + plane * LEVEL_AREA(coarser_size), coarser_size, t);
        sync();
        find_noise(signal + plane * SIGNAL_AREA, noise + plane * NOISE_AREA, rules, COARSE_ORIGIN(coarse),
                   level + 1 < levels, t, whiten, effort);
    }

    FOR_BLOCKS (x, y, 0, t.cols, 0, t.rows, CELL * LANES, 1) {
        ARRAY(vshort, values, 2 * CELL);
        UNROLL
        for (int plane = 0; plane < PLANES; ++plane) {
            ARRAY(vshort, own, CELL);
            collect(noise + plane * NOISE_AREA, x, y, own);
            if (level > 0) {
                global short* row =
                    found + plane * LEVEL_AREA(own_size) + (t.y + y) * LEVEL_PITCH(own_size.x) + t.x;
                FOR_UNROLLED (k, vectors_left(t, x), CELL)
                    write_shorts(row + x + k * LANES, own[k]);
            } else {
                read_four(plane ? source(second) : source(first), t, x, y, values + plane * CELL);
                UNROLL
                for (int k = 0; k < CELL; ++k)
                    values[plane * CELL + k] -= shift_round(own[k], NOISE_BITS);
            }
        }
        if (level == 0)
            write_four(target(out_first), target(out_second), PLANES, t, x, y, values, values + CELL);
    }
}
