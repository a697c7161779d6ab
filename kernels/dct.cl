// Multi-scale DCT denoising (Pierazzo, Morel and Facciolo 2017), with the shrinkage of lapped.cl.
//
// A block cannot tell whether its own mean is noise. So the kernel runs from the coarsest level to the
// finest, on the picture halved `level` times, and takes the noise of each block's mean from the level
// before.
//
//   noise[level] = the noise in (in, halved `level` times), given noise[level + 1]
//   out = in - noise[0]

#define WITH_DC 0
#define OWN 4
#define ALL_SHIFT 2
#include "lapped.cl"

// Noise alone gives an m of about 9.4, which is where the share starts to fall.
#define ORIGIN_SHARE 1.45f
#define SLOPE 0.046f
#define COARSE_STRENGTH 0.5f // what the means hold is mostly picture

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
    for (int part = 0; part < 1 << level; ++part) {
        vshort sums[CELL] = {splat(0), splat(0), splat(0), splat(0)}, row[CELL];
        for (int i = 0; i < 1 << level; ++i) {
            read_four(in, full, x * (1 << level) + part * CELL * LANES, y * (1 << level) + i, row);
            UNROLL
            for (int k = 0; k < CELL; ++k)
                sums[k] += row[k];
        }
        vshort left = add_pairs(sums[0], sums[1]), right = add_pairs(sums[2], sums[3]);
        if (level == 1) {
            means[2 * part] = left << (SIGNAL_BITS - 2);
            means[2 * part + 1] = right << (SIGNAL_BITS - 2);
        } else {
            means[part] = add_pairs(left, right) >> (4 - SIGNAL_BITS);
        }
    }
}

INLINE void load_coarse(local short* coarse, global const short* plane, int2 size, Tile t)
{
    FOR_BLOCKS (x, y, -4, t.cols / 2 + 4, -2, ROUND_UP(t.rows, CELL) / 2 + 2, 2 * LANES, 1) {
        vshort even, odd;
        unzip(read_shorts(plane, LEVEL_PITCH(size.x), size, t.x / 2 + x, t.y / 2 + y, 1),
              read_shorts(plane, LEVEL_PITCH(size.x), size, t.x / 2 + x + LANES, t.y / 2 + y, 1), &even,
              &odd);
        put(coarse + y * COARSE_ROW + (x >> 1), even);
        put(coarse + y * COARSE_ROW + CELLS + (x >> 1), odd);
    }
}

// Filters luma, or U and V. Level 0 writes the picture; any other writes its noise to `found`.
kernel void dct(SOURCE(first), SOURCE(second), TARGET(out_first), TARGET(out_second), int2 size, int planes,
                STRENGTH(sigma), int effort, int level, int levels, global const short* coarser,
                global short* found)
{
    DCT_ARRAYS;
    local short* signal = PHASED_ORIGIN(signal_tile);
    Cells cells = {.slopes = CELL_ORIGIN(slopes), .coarse = level + 1 < levels ? COARSE_ORIGIN(coarse) : 0};

    int2 own_size = (size + (1 << level) - 1) >> level, coarser_size = (own_size + 1) >> 1;
    Tile t = this_tile(own_size);
    Strength s = strength(sigma);
    Bands bands = make_bands(s, level, ORIGIN_SHARE, effort);

    // Halving a picture halves its white noise.
    float scale = (level ? COARSE_STRENGTH : 1) / (1 << level);
    // Correlated noise makes the neighbours poorer witnesses, which a higher threshold makes up for.
    scale *= native_powr(MAX(band(s, 0, 1) / band(s, 0, 4), 1.0f), 0.25f);
    int spacing = 1 << level;
    FOR_CELLS (i, j, t) {
        vfloat sigma = (vfloat)s.fixed;
        if (s.sigmas > 0)
            sigma = s.sigmas / MAP_UNIT *
                    to_float(read_shorts(s.map, s.pitch, (int2)(s.cols, s.rows),
                                         (t.x / CELL + i) * spacing + spacing / 2,
                                         (t.y / CELL + j) * spacing + spacing / 2, spacing));
        put(cells.slopes + j * CELLS + i, cell_slope(bands, SLOPE, sigma * scale));
    }

    for (int plane = 0; plane < planes; ++plane) {
        Source in = plane ? source(second) : source(first);
        FOR_SPAN (x, y, t) {
            vshort v[CELL];
            read_means(in, size, t, level, x, y, v);
            deal(signal, x, y, v);
        }
        if (cells.coarse)
            load_coarse(cells.coarse, coarser + plane * LEVEL_AREA(coarser_size), coarser_size, t);
        clear(noise_tiles[plane], PHASED_AREA);
        sync();
        find_noise(signal, PHASED_ORIGIN(noise_tiles[plane]), cells, t, bands);
    }

    FOR_BLOCKS (x, y, 0, t.cols, 0, t.rows, CELL * LANES, 1) {
        vshort values[2][CELL];
        FOR_UNROLLED (plane, planes, 2) {
            vshort noise[CELL];
            collect(PHASED_ORIGIN(noise_tiles[plane]), x, y, noise);
            if (level > 0) {
                global short* row =
                    found + plane * LEVEL_AREA(own_size) + (t.y + y) * LEVEL_PITCH(own_size.x) + t.x;
                FOR_UNROLLED (k, vectors_left(t, x), CELL)
                    write_shorts(row + x + k * LANES, noise[k]);
            } else {
                read_four(plane ? source(second) : source(first), t, x, y, values[plane]);
                UNROLL
                for (int k = 0; k < CELL; ++k)
                    values[plane][k] -= shift_round(noise[k], NOISE_BITS);
            }
        }
        if (level == 0)
            write_four(target(out_first), target(out_second), planes, t, x, y, values[0], values[1]);
    }
}
