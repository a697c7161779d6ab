// Crops, mirrors, transposes and scales a plane, by a separable filter:
//
//   out(i, j) = sum over k and l of  wx[i][k] * wy[j][l] * in(x[i] + k, y[j] + l);   transposed, out(j, i)
//
// The host's tables hold x, y and the weights, which are Lanczos' windowed sinc (Duchon 1979), widened by the
// ratio of a reduction. A copy has one weight of exactly 1, and a mirror has its table in falling order.
//
// A work-group makes TILE_H values of j, for as many i as TILE_W of the input's columns serve. It filters
// down those columns, and keeps them transposed in local memory, as strip[column][j]. So the second filter
// also adds whole vectors, and all lanes have the same weight.

#include "tile.cl"

// Samples have 7 bits of fraction, and their products with a weight 6. The strip holds them less 128, which
// leaves room for the overshoot.
#define SAMPLE_BITS 7
#define SUM_BITS 6

// The vectors that share a weight. With fewer, a CPU spends its time on the loops.
#define RUN (LANES == 16 ? TILE_H / LANES : 1)
#define RUN_VECTORS (RUN * LANES) // of as many blocks of LANES x LANES

// FOR_RUN() goes through a run's blocks, and FOR_BLOCK() through a block's vectors. Mesa would leave such
// loops rolled, and so keep the blocks in memory.
// clang-format off
#if RUN == 1
#define FOR_RUN(n, count) const int n = 0;
#else
#define FOR_RUN(n, count) NO_UNROLL for (int n = 0; n < MIN(count, RUN); ++n)
#endif
#if LANES == 4
#define FOR_BLOCK(i, call) { int i = 0; call; } { int i = 1; call; } { int i = 2; call; } { int i = 3; call; }
#else
#define FOR_BLOCK(i, call) NO_UNROLL for (int i = 0; i < LANES; ++i) call
#endif
// clang-format on

// The table's entry for a result. One past the end stands for the last.
INLINE global const short* entry_of(global const short* table, AxisLayout axis, int index)
{
    return table + MIN(index, axis.count - 1) * (axis.taps + 1);
}

INLINE vshort even_bytes(global const uchar* p)
{
    vshort even, odd;
    split_bytes(p, &even, &odd);
    return even;
}

// The weighted sums of rows for `count` vectors from column x on, into every LANES-th of `sums`. Only a
// single vector may cross the border.
INLINE void sum_rows(vshort* sums, int count, Source in, int width, int x, global const short* entry,
                     int taps)
{
    global const uchar* row = in.data + entry[0] * in.stride;
    ARRAY(vshort, sum, RUN);
    FOR_UNROLLED (n, count, RUN)
        sum[n] = splat(-(128 << SUM_BITS));
#define ADD_ROWS(samples)                                                                                    \
    for (int k = 1; k <= taps; ++k, row += in.stride) {                                                      \
        FOR_UNROLLED (n, count, RUN)                                                                         \
            sum[n] += mul_q15((samples) << splat(SAMPLE_BITS), splat(entry[k]));                             \
    }
    if (LANES == 1 || (count == 1 && x + LANES + in.step - 1 > width) ||
        (LANES == 4 && in.step == 1 && !is_aligned(row, in.stride))) {
        ADD_ROWS(gather(row, in.step, x, 1, width))
    } else if (in.step == 1) {
        ADD_ROWS(CONVERT(SHORT, LOAD_ALIGNED(global, uchar, row + x + n * LANES)))
    } else {
        ADD_ROWS(even_bytes(row + 2 * x + 2 * n * LANES))
    }
    FOR_UNROLLED (n, count, RUN)
        sums[n * LANES] = sum[n] + sum[n];
}

// The same for up to RUN vectors anywhere.
INLINE void filter_down(vshort* sums, int count, Source in, int width, int x, global const short* entry,
                        int taps)
{
#if RUN > 1
    if (x + RUN * LANES + in.step - 1 > width) {
        for (int n = 0; n < count; ++n)
            sum_rows(sums + n * LANES, 1, in, width, x + n * LANES, entry, taps);
        return;
    }
#endif
    sum_rows(sums, RUN, in, width, x, entry, taps);
}

// Fills a strip with the columns from `left` up to `right`.
INLINE void fill_strip(local short* strip, Source in, int width, int left, int right,
                       global const short* y_table, AxisLayout y_axis)
{
    int top = get_group_id(1) * TILE_H;
    FOR_BLOCKS (x, y, 0, right - left, 0, MIN(TILE_H, y_axis.count - top), RUN * LANES, LANES) {
        ARRAY(vshort, blocks, RUN_VECTORS);
        int count = MIN(RUN, (right - left - x + LANES - 1) / LANES);
        FOR_BLOCK(i, filter_down(blocks + i, count, in, width, left + x,
                                 entry_of(y_table, y_axis, top + y + i), y_axis.taps));
        FOR_RUN (n, count) {
            transpose(blocks + n * LANES);
            UNROLL
            for (int i = 0; i < LANES; ++i)
                put(strip + (x + n * LANES + i) * TILE_H + y, blocks[n * LANES + i]);
        }
    }
}

// The weighted sums of columns for RUN vectors, into every LANES-th of `sums`. `strip` starts at `left`.
INLINE void filter_across(vshort* sums, local const short* strip, int left, global const short* entry,
                          int taps)
{
    local const short* column = strip + (entry[0] - left) * TILE_H;
    ARRAY(vshort, sum, RUN);
    FOR_UNROLLED (n, RUN, RUN)
        sum[n] = splat((128 << SUM_BITS) + (1 << SUM_BITS >> 1));
    for (int k = 1; k <= taps; ++k, column += TILE_H) {
        FOR_UNROLLED (n, RUN, RUN)
            sum[n] += mul_q15(get_aligned(column + n * LANES), splat(entry[k]));
    }
    FOR_UNROLLED (n, RUN, RUN)
        sums[n * LANES] = sum[n] >> splat(SUM_BITS);
}

INLINE void write_row(int chroma, Target out, Target out_v, Tile t, int y, vshort samples, vshort v)
{
    if (t.y + y >= t.height)
        return;
    if (chroma)
        write_chroma(out, out_v, t, 0, y, samples, v);
    else
        write_samples(out, t, 0, y, samples);
}

// A block of results from `at` = (i, j) on, whose vectors run along j.
INLINE void write_block(int chroma, Target out, Target out_v, vshort* block, vshort* block_v, int2 at,
                        int2 size, int transposed)
{
    if (transposed) {
        at = at.yx, size = size.yx;
    } else {
        transpose(block);
        if (chroma)
            transpose(block_v);
    }
    Tile t = make_tile(at.x, at.y, LANES, LANES, size.x, size.y);
    FOR_BLOCK(y, write_row(chroma, out, out_v, t, y, block[y], chroma ? block_v[y] : splat(0)));
}

#define FILTER                                                                                               \
    global const short *x_table, global const short *y_table, AxisLayout x_axis, AxisLayout y_axis,          \
        int columns, int transposed

// Of one plane, or with `chroma` of two.
INLINE void resample(local short* strips, int chroma, Source in, Source in_v, Target out, Target out_v,
                     int width, FILTER)
{
    int start = get_group_id(0) * columns, count = MIN(columns, x_axis.count - start);
    int one_end = *entry_of(x_table, x_axis, start);
    int other_end = *entry_of(x_table, x_axis, start + count - 1);
    int left = MIN(one_end, other_end) & -LANES, right = MAX(one_end, other_end) + x_axis.taps;
    local short* strip_v = strips + chroma * TILE_W * TILE_H;
    fill_strip(strips, in, width, left, right, y_table, y_axis);
    if (chroma)
        fill_strip(strip_v, in_v, width, left, right, y_table, y_axis);
    sync();

    int top = get_group_id(1) * TILE_H;
    FOR_BLOCKS (x, y, 0, count, 0, MIN(TILE_H, y_axis.count - top), LANES, RUN * LANES) {
        ARRAY(vshort, blocks, RUN_VECTORS);
        ARRAY(vshort, blocks_v, RUN_VECTORS);
        FOR_BLOCK(i, filter_across(blocks + i, strips + y, left, entry_of(x_table, x_axis, start + x + i),
                                   x_axis.taps));
        if (chroma) {
            FOR_BLOCK(i, filter_across(blocks_v + i, strip_v + y, left,
                                       entry_of(x_table, x_axis, start + x + i), x_axis.taps));
        }
        FOR_RUN (n, (y_axis.count - top - y + LANES - 1) / LANES)
            write_block(chroma, out, out_v, blocks + n * LANES, blocks_v + n * LANES,
                        (int2)(start + x, top + y + n * LANES), (int2)(x_axis.count, y_axis.count),
                        transposed);
    }
}

// `size` is the input plane's.
kernel void resample_luma(SOURCE(in), TARGET(out), int2 size, FILTER)
{
    RESAMPLE_ARRAYS(1);
    resample(strips, 0, source(in), source(in), target(out), target(out), size.x, x_table, y_table, x_axis,
             y_axis, columns, transposed);
}

kernel void resample_chroma(SOURCE(u), SOURCE(v), TARGET(out_u), TARGET(out_v), int2 size, FILTER)
{
    RESAMPLE_ARRAYS(2);
    resample(strips, 1, source(u), source(v), target(out_u), target(out_v), size.x, x_table, y_table, x_axis,
             y_axis, columns, transposed);
}
