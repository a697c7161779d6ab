// The sizes of the kernels' buffers and local arrays. This file is both OpenCL C and C++.
//
// A kernel declares its local memory with one of the lists named *_ARRAYS. On the host, SCRATCH_OF() turns
// the same list into a Program::Scratch, which adds up its bytes for a schedule.

#pragma once

#ifdef __cplusplus
#define TILE_W (plan.tile.width)
#define TILE_H (plan.tile.height)
#define LANES (plan.lanes)
#define SOLO (plan.group == 1)
#define LOCAL(type, name, count) bytes += ROUND_UP(sizeof(type) * (count), ALIGNMENT)
#define LOCAL_ROWS(type, name, rows, count) LOCAL(type, name, (rows) * (count))
#define SCRATCH_OF(arrays)                                                                                   \
    [&](const Schedule& plan) {                                                                              \
        size_t bytes = 0;                                                                                    \
        arrays;                                                                                              \
        return bytes;                                                                                        \
    }

namespace ungrain {

struct alignas(8) Int2 {
    int lanes[2];
};
struct alignas(32) Float8 {
    float lanes[8];
};
#else
#define ALIGNED __attribute__((aligned(ALIGNMENT)))
#define LOCAL(type, name, count) local type name[count] ALIGNED
#define LOCAL_ROWS(type, name, rows, count) local type name[rows][count] ALIGNED

typedef int2 Int2;
typedef float8 Float8;
#endif

#define ALIGNMENT 64
#define ROUND_UP(value, multiple) (((value) + (multiple)-1) / (multiple) * (multiple))
#define CELL 4 // the side of the samples that share one value of a noise map

// tile.cl: a tile with a halo on each side.
#define PAD(halo) ROUND_UP(halo, LANES)
#define PITCH(halo) (TILE_W + 2 * PAD(halo))
#define TILE_AREA(halo) (PITCH(halo) * (TILE_H + 2 * (halo)))

// bilateral.cl
#define BILATERAL_ARRAYS(radius, guides) LOCAL(float, tiles, (guides)*TILE_AREA(radius))

// edge.cl
#define EDGE_HALO 2
#define EDGE_ARRAYS LOCAL(short, tile, TILE_AREA(EDGE_HALO))

// wavelet.cl. The outer lanes of the outermost vectors, whose results nothing uses, read a little past the
// tile.
#define WAVELET_HALO(levels) ((1 << (levels)) - 1)
#define WAVELET_SLACK (2 * LANES)
#define WAVELET_ARRAYS(levels, planes)                                                                       \
    LOCAL(short, even, TILE_AREA(WAVELET_HALO(levels)) + 2 * WAVELET_SLACK);                                 \
    LOCAL(short, odd, TILE_AREA(WAVELET_HALO(levels)) + 2 * WAVELET_SLACK);                                  \
    LOCAL_ROWS(short, results, planes, (TILE_W * TILE_H))

// nlmeans_blocks.cl: half of each patch's |a|^2, then the planes, then chroma's guide.
#define BLOCKS_CELLS(halo) ((TILE_W + 2 * ROUND_UP(halo, CELL)) / CELL | 1)
#define BLOCKS_AREA(halo) (CELL * BLOCKS_CELLS(halo) * (TILE_H + 2 * (halo)))
#define BLOCKS_ARRAYS(halo, planes) LOCAL(float, tiles, 2 * (planes)*BLOCKS_AREA(halo))

// nlmeans_vectors.cl. Vectors that overhang a region stay within the margin.
#define VECTORS_MARGIN(halo) ((halo) + LANES)
#define VECTORS_AREA(halo) (PITCH(VECTORS_MARGIN(halo)) * (TILE_H + 2 * (halo)))
#define VECTORS_BATCH 4 // offsets for each visit to the sums; their number is always a multiple
#define VECTORS_ARRAYS(halo, planes, sums_area, scales_area)                                                 \
    LOCAL(short, samples, (2 * (planes)-1) * VECTORS_AREA(halo));                                            \
    LOCAL(float, values, (planes)*VECTORS_AREA(halo));                                                       \
    LOCAL(unsigned short, columns, sums_area);                                                               \
    LOCAL(unsigned short, weights, VECTORS_BATCH*(sums_area));                                               \
    LOCAL(unsigned short, scales, scales_area);                                                              \
    LOCAL(Float8, sums, ((planes) + 1) * TILE_W * TILE_H / 8)

// lapped.cl: a plane in four phases, and one value for each cell with a ring of cells around the tile.
#define ABOVE 3                                  // rows that blocks reach beyond the tile, each way
#define SPAN ROUND_UP(TILE_W + 16, CELL * LANES) // samples from x = -8
#define CELLS (SPAN / CELL + (SOLO ? 0 : 4))
#define PHASED_ROW (CELL * CELLS)
#define PHASED_AREA (PHASED_ROW * (TILE_H + 2 * ABOVE) + 2 * LANES)
#define CELL_AREA (CELLS * (TILE_H / CELL + 2))

// dct.cl. Half-size samples are dealt into two phases, and reach one cell further than the blocks' own.
#define COARSE_ROW (2 * CELLS)
#define DCT_ARRAYS                                                                                           \
    LOCAL(short, signal_tile, PHASED_AREA);                                                                  \
    LOCAL_ROWS(short, noise_tiles, 2, PHASED_AREA);                                                          \
    LOCAL(short, slopes, CELL_AREA);                                                                         \
    LOCAL(short, coarse, COARSE_ROW*(TILE_H / 2 + 4) + 2 * LANES)
// A plane of noise at one level, for each of the planes in turn.
#define LEVEL_PITCH(width) ROUND_UP(width, 64)

// history.cl. Each row is extended by a margin to either side, so that a window which motion has moved needs
// no test for the left or right border. The grid of vectors has a point on each border.
#define HISTORY_MARGIN 32
#define HISTORY_PITCH(values) (ROUND_UP(values, 64) + 2 * HISTORY_MARGIN)
#define WINDOW 16
#define GRID_POINTS(samples, spacing) (((samples) + (spacing)-1) / (spacing) + 1)

// temporal.cl. The prediction, if there is motion, and then the noise take turns in `work`.
#define PREDICTION_ROW(planes) ((planes) * (SPAN + 32))
#define PREDICTION_AREA(planes) (PREDICTION_ROW(planes) * (TILE_H + 2 * ABOVE) + 4 * LANES)
#define TEMPORAL_ARRAYS(spacing, planes)                                                                     \
    LOCAL(short, signal, (planes)*PHASED_AREA);                                                              \
    LOCAL(short, work,                                                                                       \
          (spacing) > 0 && PREDICTION_AREA(planes) > (planes)*PHASED_AREA ? PREDICTION_AREA(planes)          \
                                                                          : (planes)*PHASED_AREA);           \
    LOCAL(short, cells, 3 * CELL_AREA)

// motion.cl
#define THUMB_SCALE 4
#define THUMB_SPACING 8
#define PLACES 11
#define MOMENTS 8 // no more than PLACES, since they take turns in `strips`
#define STRIPS (WINDOW / LANES)
#define MOST_WINDOWS (TILE_W / 8 * (TILE_H / 8))

typedef struct {
    Int2 corner; // the window's first sample in the plane
    Int2 place[PLACES];
    int cost[PLACES]; // SKIPPED, or UNMATCHED, until it is known
    int moment[MOMENTS];
    int standstill; // the cost of no motion
    int votes;      // whether it counts as independent evidence of motion
    int is_done;
} WindowSearch;

#define MOTION_ARRAYS                                                                                        \
    LOCAL(short, tile, TILE_AREA(WINDOW / 2));                                                               \
    LOCAL(WindowSearch, searches, MOST_WINDOWS);                                                             \
    LOCAL(int, strips, SOLO ? 1 : MOST_WINDOWS* PLACES* STRIPS)

// consensus.cl
#define NEIGHBOURS 2 // each way
#define FINDING_PLANES 14
#define FINDING_MARGIN (2 * NEIGHBOURS)
#define FINDING_PITCH(cols) (ROUND_UP(cols, 16) + 2 * FINDING_MARGIN)
#define FINDING_AREA(cols, rows) (FINDING_PITCH(cols) * ((rows) + 2 * FINDING_MARGIN))
#define SETTLE_STRETCH 4 // the grid is small, so its launch is made taller to give more groups

// noise.cl
#define MEASURED_SIDE 8

typedef struct {
    Float8 energy; // for a coefficient of each band
    int bin;
    int unchanged;
} MeasuredBlock;

// to_xrgb.cl
#define XRGB_ARRAYS                                                                                          \
    LOCAL_ROWS(short, columns, 5, TILE_W);                                                                   \
    LOCAL_ROWS(short, rows, 4, TILE_H);                                                                      \
    LOCAL_ROWS(short, planes, 3, 2 * TILE_H * TILE_W)

#ifdef __cplusplus
} // namespace ungrain
#endif
