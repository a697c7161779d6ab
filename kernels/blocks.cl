// How a tile is held in local memory for the 4x4 blocks of lapped.cl. Each lane works on a block of its own.
//
//   cell     4x4 samples
//   corner   (i, j) is the upper left point of the cell (i, j); blocks are placed relative to it
//   signal   the samples to be transformed, with SIGNAL_BITS fractional bits
//   channel  an array with one value for each cell
//   deal     to store samples in the signal's layout, which depends on the schedule

#include "runs.cl"

#define SIGNAL_BITS 3 // fractional
#define NOISE_BITS 6  // fractional, of the residual
#define SHARE_ONE 32  // a share of 1, in fixed point

// For a sample that is not negative.
#define CELL_OF(sample) ((sample) >> 2)
#define CELL_ROWS(t) CELL_OF((t).rows + CELL - 1)
// The cells from `first` to `last` beyond the tile's last. Long vectors start where they are aligned.
#define FOR_CELLS(i, j, t, first, last)                                                                      \
    FOR_BLOCKS (i, j, SOLO ? -2 : (first), (t).cols / CELL + (last), first, CELL_ROWS(t) + (last), LANES, 1)
// The corners of the tile's cells, as far as the plane goes.
#define FOR_CORNERS(i, j, t)                                                                                 \
    FOR_BLOCKS (i, j, 0, (t).cols / CELL + 1, 0, CELL_ROWS(t) + 1, LANES, 1)                                 \
        if ((t).x + CELL * i < (t).width + CELL)
// The runs of the tile and of the halo that blocks and features read.
#define FOR_SPAN(x, y, t) FOR_RUNS (x, y, -REACH, (t).cols + REACH, -REACH, CELL * CELL_ROWS(t) + REACH)

#if WIDE
#include "blocks_rows.cl"
#else
#include "blocks_phases.cl"
#endif

// Stores a plane of the frame in `signal`, or with `less` the frame minus what is there.
INLINE void deal_plane(local short* signal, Source in, Tile t, int less)
{
    FOR_SPAN (x, y, t) {
        ARRAY(Part, v, CELL);
        read_run(in, t, x, y, v);
        UNROLL
        for (int k = 0; k < CELL; ++k)
            v[k] = shift_up(v[k], SIGNAL_BITS);
        if (less)
            deal_difference(signal, x, y, v);
        else
            deal(signal, x, y, v);
    }
}

// The sample that stands in for one outside [0, length).
INLINE int mirrored(int at, int length)
{
    return CLAMP(at < 0 ? -1 - at : length - 1 - MIN(at - length, REACH - 1), 0, length - 1);
}

// Repeating the border's samples would look like edges that run outwards. A mirror image looks like more of
// the same noise.
INLINE void mirror_borders(local short* signal, Tile t)
{
    int left = t.x == 0 ? REACH : 0, inside = t.width - t.x;
    int right = MAX(ROUND_UP(MIN(inside, TILE_W), CELL) + REACH - inside, 0);
    int bottom = CELL * CELL_ROWS(t) + REACH;
    FOR_ITEMS (row, left + right ? PLANES * (REACH + bottom) : 0) {
        local short* p =
            signal + (row & (PLANES - 1)) * SIGNAL_AREA + ((row >> (PLANES - 1)) - REACH) * SIGNAL_ROW;
        for (int k = -left; k < right; ++k) {
            int x = k < 0 ? k : inside + k;
            p[SIGNAL_AT(x, 0)] = p[SIGNAL_AT(mirrored(t.x + x, t.width) - t.x, 0)];
        }
    }
    sync();
    int above = t.y == 0 ? REACH : 0, below = MAX(t.y + bottom - t.height, 0);
    FOR_BLOCKS (i, k, 0, SIGNAL_ROW, -above, below, LANES, 1) {
        int y = k < 0 ? k : t.height - t.y + k, from = mirrored(t.y + y, t.height) - t.y;
        UNROLL
        for (int plane = 0; plane < PLANES; ++plane) {
            local short* p = signal + plane * SIGNAL_AREA + SIGNAL_AT(-REACH, 0) + i;
            put(p + y * SIGNAL_ROW, get(p + from * SIGNAL_ROW));
        }
    }
    sync();
}
