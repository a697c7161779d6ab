// Reads and writes the history (history.cl), four vectors of each of PLANES planes at a time.

#include "blocks.cl"
#include "history.cl"
#include "strength.cl"

// READ_FOUR_OF() fills `v` with four vectors of each plane, from a row that has U and V interleaved.
#if WIDE && PLANES == 1
#define READ_FOUR_OF(space, row, at, last, v)                                                                \
    do {                                                                                                     \
        short4 four_ = *(space const short4*)((row) + MIN(at, ROUND_UP(last, CELL)));                        \
        (v)[0] = four_.x, (v)[1] = four_.y, (v)[2] = four_.z, (v)[3] = four_.w;                              \
    } while (0)
#elif WIDE
#define READ_FOUR_OF(space, row, at, last, v)                                                                \
    do {                                                                                                     \
        short8 pairs_ = *(space const short8*)((row) + 2 * MIN(at, ROUND_UP(last, CELL)));                   \
        (v)[0] = pairs_.s0, (v)[1] = pairs_.s2, (v)[2] = pairs_.s4, (v)[3] = pairs_.s6;                      \
        (v)[4] = pairs_.s1, (v)[5] = pairs_.s3, (v)[6] = pairs_.s5, (v)[7] = pairs_.s7;                      \
    } while (0)
#else
#define READ_FOUR_OF(space, row, at, last, v)                                                                \
    UNROLL                                                                                                   \
    for (int k_ = 0; k_ < CELL; ++k_) {                                                                      \
        space const short* p_ = (row) + MIN((at) + k_ * LANES, last) * PLANES;                               \
        (v)[k_] = CONVERT(SHORT, LOAD(space, short, p_));                                                    \
        if (PLANES == 2)                                                                                     \
            unzip((v)[k_], CONVERT(SHORT, LOAD(space, short, p_ + LANES)), (v) + k_, (v) + CELL + k_);       \
    }
#endif

// Four vectors of each plane, with NOISE_BITS.
INLINE void write_history(global short* history, Tile t, int x, int y, const vshort* fine)
{
    global short* p =
        history + HISTORY_MARGIN + (t.y + y) * HISTORY_PITCH(t.width * PLANES) + (t.x + x) * PLANES;
    FOR_UNROLLED (i, 2 * PLANES, 4)
        PREFETCH(p + TILE_W * PLANES + 32 * i);
#if WIDE
    if (vectors_left(t, x) >= CELL) {
        if (PLANES == 1)
            *(global short4*)p = (short4)(fine[0], fine[1], fine[2], fine[3]) << 1;
        else
            *(global short8*)p =
                (short8)(fine[0], fine[4], fine[1], fine[5], fine[2], fine[6], fine[3], fine[7]) << 1;
        return;
    }
#endif
    FOR_UNROLLED (k, vectors_left(t, x), CELL) {
        vshort first = fine[k], second;
        if (PLANES == 2) {
            zip(fine[k], fine[CELL + k], &first, &second);
            write_shorts(p + (2 * k + 1) * LANES, second << 1);
        }
        write_shorts(p + k * PLANES * LANES, first << 1);
    }
}

// Fills the margins beside a tile that has been written.
INLINE void extend_history(global short* history, Tile t)
{
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (t.x == 0 || t.x + TILE_W >= t.width)
        FOR_BLOCKS (x, y, 0, HISTORY_MARGIN, 0, t.rows, 1, 1) {
            global short* row = history + HISTORY_MARGIN + (t.y + y) * HISTORY_PITCH(t.width * PLANES);
            if (t.x == 0)
                row[x - HISTORY_MARGIN] = row[x % PLANES];
            if (t.x + TILE_W >= t.width)
                row[t.width * PLANES + x] = row[(t.width - 1) * PLANES + x % PLANES];
        }
}

#if AHEAD
// Lays the next frame out as a history.
kernel void remember(SOURCE(first), SOURCE(second), int2 size, global short* history)
{
    Tile t = this_tile(size);
    FOR_BLOCKS (x, y, 0, t.cols, 0, t.rows, CELL * LANES, 1) {
        ARRAY(vshort, fine, 2 * CELL);
        UNROLL
        for (int plane = 0; plane < PLANES; ++plane)
            read_four(plane ? source(second) : source(first), t, x, y, fine + plane * CELL);
        UNROLL
        for (int k = 0; k < PLANES * CELL; ++k)
            fine[k] <<= NOISE_BITS;
        write_history(history, t, x, y, fine);
    }
    extend_history(history, t);
}
#endif
