// Reads and writes 8-bit planes a run at a time.
//
// A run is four vectors, called its parts. They lie side by side, or with WIDE they are the four rows of a
// 4x4 cell, so that an embedded GPU tests the border once for 16 samples. x and y count from the tile's first
// sample.

#include "tile.cl"

#if WIDE
typedef short4 Part;
#define RUN_ROWS CELL
#else
typedef vshort Part;
#define RUN_ROWS 1
#endif
#define RUN_COLS (CELL * LANES)

#define FOR_RUNS(x, y, x0, x1, y0, y1) FOR_BLOCKS (x, y, x0, x1, y0, y1, RUN_COLS, RUN_ROWS)
// Those of the tile that are in the plane.
#define FOR_OWN_RUNS(across, down, t)                                                                        \
    FOR_RUNS (across, down, 0, (t).cols, 0, (t).rows)                                                        \
        if (SOLO || (t).x + across < (t).width)

// These are for values that are not negative and stay in range. A Mali shifts two of those at once as a word.
#if WIDE
INLINE Part shift_up(Part v, int bits) { return as_short4(as_uint2(v) << bits); }

INLINE Part round_to_even(Part v, int bits)
{
    uint2 words = as_uint2(v);
    words += 0x10001u * ((1 << bits >> 1) - 1) + (words >> bits & 0x10001u);
    return as_short4(words >> bits & 0x10001u * (0xffff >> bits));
}
#else
INLINE Part shift_up(Part v, int bits) { return v << bits; }
INLINE Part round_to_even(Part v, int bits) { return SHIFT_EVEN(v, bits); }
#endif

#if WIDE
// The word at `p`, which is aligned. The mask keeps Mesa from working the whole address out again for each
// row.
#define WORDS_AT(p, offset) ((global uchar*)((size_t)((p) + (uint)(offset)) & ~(size_t)3))

INLINE void read_run(Source in, Tile t, int x, int y, Part* v)
{
    // Interleaved chroma is read from the pair's first byte.
    int odd = in.step == 2 ? (size_t)in.data & 1 : 0, col = t.x + x, row = t.y + y;
    if ((col | row) >= 0 && col + 3 + in.step <= t.width && row + CELL <= t.height &&
        is_aligned(in.data - odd, in.stride)) {
        global const uchar* p = WORDS_AT(in.data, row * in.stride + col * in.step);
        if (in.step == 1) {
            UNROLL
            for (int k = 0; k < CELL; ++k, p += (uint)in.stride)
                v[k] = convert_short4(*(global const uchar4*)p);
        } else {
            UNROLL
            for (int k = 0; k < CELL; ++k, p += (uint)in.stride) {
                uint2 words = (uint2)(((global const uint*)p)[0], ((global const uint*)p)[1]);
                v[k] = as_short4(words >> 8 * odd & 0xff00ffu);
            }
        }
        return;
    }
    Part a = 0, b = 0, c = 0, d = 0;
    for (int k = 0; k < HIDDEN(CELL); ++k) {
        a = b, b = c, c = d;
        d = (short4)(read_samples(in, t, x, y + k), read_samples(in, t, x + 1, y + k),
                     read_samples(in, t, x + 2, y + k), read_samples(in, t, x + 3, y + k));
    }
    v[0] = a, v[1] = b, v[2] = c, v[3] = d;
}

INLINE Part to_bytes(Part v) { return CLAMP(v, (Part)0, (Part)255); }

// One plane's run, sample by sample.
INLINE void scatter_run(Target out, Tile t, int x, int y, const Part* v)
{
    Part a = v[0], b = v[1], c = v[2], d = v[3];
    for (int k = 0; k < MIN(CELL, t.rows - y); ++k, a = b, b = c, c = d) {
        Part row = to_bytes(a);
        for (int i = 0; i < MIN(CELL, t.width - t.x - x); ++i, row = row.yzwx)
            out.data[(t.y + y + k) * out.stride + (t.x + x + i) * out.step] = row.x;
    }
}

INLINE void write_plane(Target out, Tile t, int x, int y, int is_whole, const Part* v)
{
    if (is_whole && out.step == 1 && is_aligned(out.data, out.stride)) {
        global uchar* p = WORDS_AT(out.data, (t.y + y) * out.stride + t.x + x);
        UNROLL
        for (int k = 0; k < CELL; ++k, p += (uint)out.stride)
            *(global uchar4*)p = convert_uchar4(to_bytes(v[k]));
    } else {
        scatter_run(out, t, x, y, v);
    }
}

// Luma, or U and V.
INLINE void write_run(Target first, Target second, int planes, Tile t, int x, int y, const Part* a,
                      const Part* b)
{
    int is_whole = t.x + x + CELL <= t.width && y + CELL <= t.rows;
    if (planes == 2 && first.step == 2 && is_whole && is_aligned(first.data, first.stride)) {
        global uchar* p = WORDS_AT(first.data, (t.y + y) * first.stride + 2 * (t.x + x));
        UNROLL
        for (int k = 0; k < CELL; ++k, p += (uint)first.stride) {
            uint2 pairs = as_uint2(to_bytes(a[k]) | shift_up(to_bytes(b[k]), 8));
            ((global uint*)p)[0] = pairs.x, ((global uint*)p)[1] = pairs.y;
        }
        return;
    }
    write_plane(first, t, x, y, is_whole, a);
    if (planes == 2)
        write_plane(second, t, x, y, is_whole, b);
}

// The same for a 16-bit plane whose rows have room for whole runs. `p` is at the run's first value.
INLINE void write_short_run(global short* p, int pitch, Tile t, int x, int y, const Part* v)
{
    FOR_UNROLLED (k, t.rows - y, CELL)
        *(global short4*)((global uchar*)p + (uint)(2 * k * pitch)) = v[k];
}
#else
#define read_run read_four

// How many vectors from x on have samples of both the tile and the plane.
INLINE int vectors_left(Tile t, int x) { return (MIN(t.cols, t.width - t.x) - x + LANES - 1) / LANES; }

// Luma, or U and V.
INLINE void write_run(Target first, Target second, int planes, Tile t, int x, int y, const Part* a,
                      const Part* b)
{
    int at = (t.y + y) * first.stride + (t.x + x) * first.step;
    PREFETCH(first.data + at + TILE_W * first.step);
    if (first.step == 1 && x + 4 * LANES <= MIN(t.cols, t.width - t.x)) {
        store_bytes(first.data + at, a[0], a[1]);
        store_bytes(first.data + at + 2 * LANES, a[2], a[3]);
        if (planes == 2) {
            at = (t.y + y) * second.stride + t.x + x;
            store_bytes(second.data + at, b[0], b[1]);
            store_bytes(second.data + at + 2 * LANES, b[2], b[3]);
        }
        return;
    }
    FOR_UNROLLED (k, vectors_left(t, x), 4) {
        if (planes == 1)
            write_samples(first, t, x + k * LANES, y, a[k]);
        else
            write_chroma(first, second, t, x + k * LANES, y, a[k], b[k]);
    }
}

INLINE void write_short_run(global short* p, int pitch, Tile t, int x, int y, const Part* v)
{
    FOR_UNROLLED (k, vectors_left(t, x), CELL)
        STORE(global, short, p + k * LANES, CONVERT(short, v[k]));
}
#endif
