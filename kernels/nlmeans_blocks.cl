// NL-means for many work-items: each keeps the sums of a block of samples in registers and visits every
// offset by itself, so that no barrier follows the first. Floats hold these sums of squares exactly.

#define BLOCK CELL
#define SPAN (BLOCK + 2 * PATCH) // the samples under a block's patches, each way
#define STRIDE PITCH(HALO)
#define AREA TILE_AREA(HALO)

#define SCRATCH(planes)                                                                                      \
    local float samples[(2 * planes - 1) * AREA] ALIGNED;                                                    \
    local float* scratch = ORIGIN(samples, HALO)

// Adds one offset to the sums of the block at `p`: the total weight, then each plane's.
INLINE void accumulate(float sums[3][BLOCK][BLOCK], local const float* p, int offset, int planes, float scale,
                       float floor)
{
    // above[y][x] is the sum of column x's squared differences over the rows before y.
    float above[SPAN + 1][SPAN];
    UNROLL
    for (int x = 0; x < SPAN; ++x) {
        above[0][x] = 0;
        UNROLL
        for (int y = 0; y < SPAN; ++y) {
            above[y + 1][x] = above[y][x];
            FOR_UNROLLED (i, 2 * planes - 1, 3) {
                local const float* at = p + i * AREA + (y - PATCH) * STRIDE + x - PATCH;
                float difference = at[0] - at[offset];
                above[y + 1][x] += difference * difference;
            }
        }
    }
    UNROLL
    for (int y = 0; y < BLOCK; ++y) {
        float column[SPAN], distance = 0;
        UNROLL
        for (int x = 0; x < SPAN; ++x)
            column[x] = above[y + SIDE][x] - above[y][x];
        UNROLL
        for (int x = 0; x < SIDE - 1; ++x)
            distance += column[x];
        UNROLL
        for (int x = 0; x < BLOCK; ++x) {
            distance += column[x + SIDE - 1];
            float weight = native_exp2(fmin(floor - distance * scale, 0.0f));
            distance -= column[x];
            sums[0][y][x] += weight;
            FOR_UNROLLED (i, planes, 2)
                sums[i + 1][y][x] += weight * p[i * AREA + y * STRIDE + x + offset];
        }
    }
}

INLINE void denoise(local float* samples, Planes p, int planes, Tile t, Strength h, Settings set)
{
    FOR_BLOCKS (x, y, -PAD(HALO), t.cols + PAD(HALO), -HALO, ROUND_UP(t.rows, BLOCK) + HALO, LANES, 1) {
        local float* at = samples + y * STRIDE + x;
        put_f(at, to_float(read_samples(p.in[0], t, x, y)));
        if (planes == 2) {
            put_f(at + AREA, to_float(read_samples(p.in[1], t, x, y)));
            // Whole numbers keep the sums exact, and so the same for every sample of a block.
            vfloat luma = to_float(read_luma_sums(p.guide, p.guide_size, t, x, y));
            put_f(at + 2 * AREA, to_float(round_to_short(luma * (set.guide / 4))));
        }
    }
    sync();

    FOR_BLOCKS (x, y, 0, t.cols, 0, t.rows, BLOCK, BLOCK) {
        local const float* at = samples + y * STRIDE + x;
        float sums[3][BLOCK][BLOCK] = {{{0}}};
        float scale = EXPONENT_SCALE(strength_in_cell(h, (t.x + x) / CELL, (t.y + y) / CELL), planes);
        for (int dy = -SEARCH; dy <= SEARCH; ++dy)
            for (int dx = -SEARCH; dx <= SEARCH; ++dx)
                accumulate(sums, at, dy * STRIDE + dx, planes, scale, set.floor * LOG2_E);

        FOR_UNROLLED (i, planes * BLOCK * BLOCK, 2 * BLOCK * BLOCK) {
            int plane = i / (BLOCK * BLOCK), row = i / BLOCK % BLOCK, col = i % BLOCK;
            float sample = at[plane * AREA + row * STRIDE + col];
            sample += set.mix * (sums[plane + 1][row][col] / sums[0][row][col] - sample);
            Target out = p.out[plane];
            if (t.x + x + col < t.width && y + row < t.rows)
                out.data[(t.y + y + row) * out.stride + (t.x + x + col) * out.step] = sample + 0.5f;
        }
    }
}
