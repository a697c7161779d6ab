// NL-means for many work-items, with one lane. Each keeps the sums of a block of samples in registers and
// visits every offset by itself, with no barrier between offsets.
//
// The distance of patches a and b is taken as |a|^2 + |b|^2 - 2 a.b, so that only the product is summed
// for each offset. Floats hold these sums of whole numbers exactly.

#define BLOCK CELL
#define REACH (BLOCK + 2 * PATCH) // the samples under a block's patches, each way
#define MIDDLE 128                // taken off every sample, to keep the sums small

// Offsets one below the other read nearly the same rows, which stay in registers as far as there are any.
#if PLANES == 2
#define ROWS_AT_ONCE 1
#elif PATCH <= 2
#define ROWS_AT_ONCE 11
#else
#define ROWS_AT_ONCE 3
#endif

#define READS_AT_ONCE (ON_CPU ? 1 : 16 / PLANES / PLANES)

// A row is dealt into BLOCK phases, so that neighbouring work-items read neighbouring words. Its odd
// number of cells puts the next row of blocks into the other memory banks.
#define MARGIN ROUND_UP(HALO, BLOCK)
#define STRIDE (BLOCK * BLOCKS_CELLS(HALO))
#define AREA BLOCKS_AREA(HALO)
INLINE int column_at(int x) { return (x & (BLOCK - 1)) * BLOCKS_CELLS(HALO) + (x >> 2); }

#define SCRATCH(planes)                                                                                      \
    BLOCKS_ARRAYS(HALO, planes);                                                                             \
    local float* scratch = tiles + AREA + HALO * STRIDE + MARGIN / BLOCK

typedef struct {
    float own[BLOCK][BLOCK];     // the part of the weight's exponent that does not depend on the offset
    float sums[3][BLOCK][BLOCK]; // the total weight, then each plane's
    float scale;
} Block;

// sums[x] is the sum of SIDE columns from x on. Neighbours share the middle ones.
INLINE void sum_patches(const float* column, float* sums)
{
    float left = column[SIDE - 1], right = 0;
    UNROLL
    for (int x = SIDE - 2; x >= BLOCK - 1; --x)
        left += column[x];
    UNROLL
    for (int x = BLOCK - 1; x >= 0; --x) {
        if (x < MIN(BLOCK, SIDE) - 1)
            left += column[x];
        sums[x] = x < SIDE ? left : 0;
    }
    UNROLL
    for (int x = 1; x < BLOCK; ++x) {
        right = x > 1 ? right + column[SIDE + x - 1] : column[SIDE];
        sums[x] += right;
    }
}

// Adds one offset to the sums of the block at `p`. `other` points at each column of the patches moved by it.
INLINE void accumulate(Block* block, local const float* p, local const float* const* other, int dy,
                       int planes, int floored)
{
    // above[y][x] is the sum of column x's products over the rows before y.
    float above[REACH + 1][REACH];
    UNROLL
    for (int x = 0; x < REACH; ++x) {
        above[0][x] = 0;
        UNROLL
        for (int y = 0; y < REACH; ++y) {
            above[y + 1][x] = above[y][x];
            FOR_UNROLLED (i, 2 * planes - 1, 3) {
                int row = i * AREA + (y - PATCH) * STRIDE;
                above[y + 1][x] += p[row + column_at(x - PATCH)] * other[x][row + dy * STRIDE];
            }
        }
    }
    UNROLL
    for (int y = 0; y < BLOCK; ++y) {
        float column[REACH];
        UNROLL
        for (int x = 0; x < REACH; ++x)
            column[x] = y ? above[y + SIDE][x] - above[y][x] : above[SIDE][x];
        float product[BLOCK];
        sum_patches(column, product);
        UNROLL
        for (int x = 0; x < BLOCK; ++x) {
            local const float* centre = other[x + PATCH] + (y + dy) * STRIDE;
            float exponent = fma(product[x] - centre[-AREA], block->scale, block->own[y][x]);
            float weight = exp2_weight(floored ? fmin(exponent, 0.0f) : exponent);
            block->sums[0][y][x] += weight;
            FOR_UNROLLED (i, planes, 2)
                block->sums[i + 1][y][x] += weight * centre[i * AREA];
        }
    }
}

INLINE void search(Block* block, local const float* at, int planes, int floored)
{
    for (int dx = -SEARCH; dx <= SEARCH; ++dx) {
        local const float* other[REACH];
        UNROLL
        for (int i = 0; i < REACH; ++i)
            other[i] = i < BLOCK ? at + column_at(dx + i - PATCH) : other[i - BLOCK] + 1;
        UNROLL_ON_GPU(ROWS_AT_ONCE)
        for (int dy = -SEARCH; dy <= SEARCH; ++dy)
            accumulate(block, at, other, dy, planes, floored);
    }
}

INLINE void load_tiles(local float* samples, Source first, Source second, Source luma, int2 luma_size,
                       int planes, Tile t, float guide)
{
    int rows = ROUND_UP(t.rows, BLOCK);
    // Few work-items fit beside so many registers, so each has several reads under way at once.
    FOR_BLOCKS (x, top, -HALO, t.cols + HALO, -HALO, rows + HALO, 1, READS_AT_ONCE) {
        int values[READS_AT_ONCE][3];
        UNROLL
        for (int y = 0; y < READS_AT_ONCE; ++y) {
            FOR_UNROLLED (i, planes, 2)
                values[y][i] = read_samples(i ? second : first, t, x, top + y) - MIDDLE;
            if (planes == 2)
                values[y][2] = (int)(read_luma_sums(luma, luma_size, t, x, top + y) * (guide / 4) + 0.5f) -
                               (int)(guide * MIDDLE);
        }
        FOR_UNROLLED (y, TILE_H + HALO - top, READS_AT_ONCE)
            FOR_UNROLLED (i, 2 * planes - 1, 3)
                samples[i * AREA + (top + y) * STRIDE + column_at(x)] = values[y][i];
    }
    sync();
    FOR_BLOCKS (x, y, -SEARCH, t.cols + SEARCH, -SEARCH, rows + SEARCH, 1, 2) {
        // Two patches, one below the other, share all rows but one each.
        float squares[SIDE + 1] = {0}, shared = 0;
        UNROLL_ON_GPU(SIDE)
        for (int dx = -PATCH; dx <= PATCH; ++dx) {
            local const float* at = samples + (y - PATCH) * STRIDE + column_at(x + dx);
            UNROLL
            for (int row = 0; row <= SIDE; ++row)
                FOR_UNROLLED (i, 2 * planes - 1, 3)
                    squares[row] += at[i * AREA + row * STRIDE] * at[i * AREA + row * STRIDE];
        }
        UNROLL
        for (int row = 1; row < SIDE; ++row)
            shared += squares[row];
        samples[y * STRIDE + column_at(x) - AREA] = (shared + squares[0]) / 2;
        samples[(y + 1) * STRIDE + column_at(x) - AREA] = (shared + squares[SIDE]) / 2;
    }
    sync();
}

INLINE void denoise(local float* samples, FRAMES, int planes, Tile t, Strength h, NlMeansSettings set)
{
    load_tiles(samples, first, second, luma, luma_size, planes, t, set.guide);
    FOR_BLOCKS (x, y, 0, t.cols, 0, t.rows, BLOCK, BLOCK) {
        local const float* at = samples + y * STRIDE + x / BLOCK;
        float here = strength_in_cell(h, (t.x + x) / CELL, (t.y + y) / CELL);
        Block block = {.scale = 2 * EXPONENT_SCALE(here, planes)};
        UNROLL
        for (int i = 0; i < BLOCK * BLOCK; ++i)
            block.own[i / BLOCK][i % BLOCK] =
                set.floor * LOG2_E - block.scale * at[i / BLOCK * STRIDE + column_at(i % BLOCK) - AREA];

        // Without a floor no weight exceeds 1, and a GPU saves one instruction in fifteen.
        if (set.floor > 0 || ON_CPU)
            search(&block, at, planes, 1);
        else
            search(&block, at, planes, 0);

        FOR_UNROLLED (i, planes * BLOCK * BLOCK, 2 * BLOCK * BLOCK) {
            int plane = i / (BLOCK * BLOCK), row = i / BLOCK % BLOCK, col = i % BLOCK;
            float sample = at[plane * AREA + row * STRIDE + column_at(col)];
            sample +=
                set.mix * (native_divide(block.sums[plane + 1][row][col], block.sums[0][row][col]) - sample);
            Target out = plane ? out_second : out_first;
            if (t.x + x + col < t.width && y + row < t.rows)
                out.data[(t.y + y + row) * out.stride + (t.x + x + col) * out.step] =
                    sample + (MIDDLE + 0.5f);
        }
    }
}
