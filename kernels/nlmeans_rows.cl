// NL-means for embedded and integrated GPUs. A work-item keeps the sums of two rows of four samples, which is
// all that its registers hold, and visits every offset by itself. The two rows' patches share all rows but
// one each.

#define COLUMNS (4 + 2 * PATCH) // under the patches of four samples
#define GUIDES (2 * PLANES - 1)
#define STRIDE ROWS_PITCH(PATCH, SEARCH)
#define AREA ROWS_AREA(PATCH, SEARCH)

// The first column of a work-item's patches is at a multiple of four.
#define SCRATCH(planes)                                                                                      \
    ROWS_ARRAYS(PATCH, SEARCH, planes);                                                                      \
    local float* scratch = tiles + HALO * STRIDE + ROUND_UP(SEARCH, 4) + PATCH

INLINE float4 four_from(local const float* p, int first)
{
#define COLUMN(k) (first + (k) < COLUMNS ? p[first + (k)] : 0)
    return (float4)(COLUMN(0), COLUMN(1), COLUMN(2), COLUMN(3));
}

// Adds one row's squared differences to the sums of the columns.
INLINE float16 add_squares(float16 sums, local const float* own, local const float* other, int row)
{
    for (int i = 0; i < (PLANES == 1 ? 1 : HIDDEN(GUIDES)); ++i) {
        local const float4* a = (local const float4*)(own + row * STRIDE + i * AREA);
        local const float* b = BASE(float, other + row * STRIDE + i * AREA);
        float16 d = (float16)(a[0] - four_from(b, 0), a[1] - four_from(b, 4),
                              COLUMNS > 8 ? a[2] - four_from(b, 8) : (float4)0, (float4)0);
        sums += d * d;
    }
    return sums;
}

// `sums` has the total weight, and then each plane's sum. `other` is where the weighed samples are.
INLINE void accumulate(float4* sums, float16 columns, local const float* other, float scale, float floor)
{
    float4 distance = columns.lo.lo;
    UNROLL
    for (int i = 1; i < SIDE; ++i) {
        columns = columns.s123456789abcdeff;
        distance += columns.lo.lo;
    }
    float4 weight = native_exp2(fmin(floor - scale * distance, 0.0f));
    sums[0] += weight;
    sums[1] += weight * four_from(other, 0);
    if (PLANES == 2)
        sums[2] += weight * four_from(other + AREA, 0);
}

INLINE void write_row(Target out, Tile t, int x, int y, local const float* own, float4 mean, float mix)
{
    float4 samples = four_from(own, 0);
    samples += mix * (mean - samples) + 0.5f;
    for (int i = 0; i < (y < t.rows ? MIN(4, t.width - t.x - x) : 0); ++i, samples = samples.yzwx)
        out.data[(t.y + y) * out.stride + (t.x + x + i) * out.step] = samples.x;
}

INLINE void denoise(local float* samples, FRAMES, int planes, Tile t, Strength h, NlMeansSettings set)
{
    FOR_BLOCKS (x, y, -HALO, t.cols + HALO, -HALO, ROUND_UP(t.rows, 2) + HALO, 1, 1) {
        local float* at = samples + y * STRIDE + x;
        at[0] = read_samples(first, t, x, y);
        if (PLANES == 2) {
            at[AREA] = read_samples(second, t, x, y);
            at[2 * AREA] = read_luma_sums(luma, luma_size, t, x, y) * (set.guide / 4);
        }
    }
    sync();
    FOR_BLOCKS (x, y, 0, t.cols, 0, t.rows, 4, 2) {
        float here = strength_in_cell(h, (uint)(t.x + x) / CELL, (uint)(t.y + y) / CELL);
        float scale = EXPONENT_SCALE(here, PLANES), floor = set.floor * LOG2_E;
        ARRAY(float4, sums, 6);
        sums[0] = sums[1] = sums[2] = sums[3] = sums[4] = sums[5] = (float4)0;
        local const float* own = BASE(float, samples + y * STRIDE + x - PATCH);
        for (int dy = -SEARCH; dy <= HIDDEN(SEARCH); ++dy)
            for (int dx = -SEARCH; dx <= HIDDEN(SEARCH); ++dx) {
                local const float* other = BASE(float, own + dy * STRIDE + dx);
                float16 shared = (float16)0;
                for (int row = 1 - PATCH; row <= (PATCH * PLANES == 1 ? PATCH : HIDDEN(PATCH)); ++row)
                    shared = add_squares(shared, own, other, row);
                accumulate(sums, add_squares(shared, own, other, -PATCH), other + PATCH, scale, floor);
                accumulate(sums + 3, add_squares(shared, own, other, PATCH + 1), other + PATCH + STRIDE,
                           scale, floor);
            }
        own += PATCH;
        write_row(out_first, t, x, y, own, sums[1] / sums[0], set.mix);
        write_row(out_first, t, x, y + 1, own + STRIDE, sums[4] / sums[3], set.mix);
        if (PLANES == 2) {
            write_row(out_second, t, x, y, own + AREA, sums[2] / sums[0], set.mix);
            write_row(out_second, t, x, y + 1, own + AREA + STRIDE, sums[5] / sums[3], set.mix);
        }
    }
}
