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
#define WIDE (plan.wide)
#define LOCAL(type, name, count) bytes += ROUND_UP(sizeof(type) * (count), ALIGNMENT)
#define LOCAL_ROWS(type, name, rows, count) LOCAL(type, name, (rows) * (count))
#define SCRATCH_OF(arrays)                                                                                   \
    [&]([[maybe_unused]] const Schedule& plan) {                                                             \
        size_t bytes = 0;                                                                                    \
        arrays;                                                                                              \
        return bytes;                                                                                        \
    }

#define ROUND_UP(value, multiple) (((value) + (multiple)-1) / (multiple) * (multiple))

namespace ungrain {

struct alignas(8) Int2 {
    int lanes[2];
};
struct alignas(8) Float2 {
    float lanes[2];
};
struct alignas(64) Float16 {
    float lanes[16];
};
struct alignas(32) Float8 {
    float lanes[8];
};
#else
#define ALIGNED __attribute__((aligned(ALIGNMENT)))
#define LOCAL(type, name, count) local type name[count] ALIGNED
#define LOCAL_ROWS(type, name, rows, count) local type name[rows][count] ALIGNED

// Without a sign, this is one mask and not a division.
#define ROUND_UP(value, multiple) (int)((uint)((value) + (multiple)-1) / (multiple) * (multiple))

typedef int2 Int2;
typedef float2 Float2;
// Clang aligns no vector past 16 bytes on Arm.
typedef float8 __attribute__((aligned(32))) Float8;
typedef float16 __attribute__((aligned(64))) Float16;
#endif

#define ALIGNMENT 64
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define CELL 4 // the side of the samples that share one value of a noise map

// tile.cl: a tile with a halo on each side.
#define PAD(halo) ROUND_UP(halo, LANES)
#define PITCH(halo) (TILE_W + 2 * PAD(halo))
#define TILE_AREA(halo) (PITCH(halo) * (TILE_H + 2 * (halo)))

// bilateral.cl
#define BILATERAL_ARRAYS(radius, guides) LOCAL(float, tiles, (guides)*TILE_AREA(radius))

// edge.cl
#define EDGE_HALO 2
#define EDGE_ARRAYS LOCAL(short, tile, LANES == 4 ? 1 : TILE_AREA(EDGE_HALO))

// resample.cl. The tile is one of the input's columns and of the result's rows.
#define RESAMPLE_ARRAYS(planes) LOCAL(short, strips, (planes)*TILE_W* TILE_H)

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

// nlmeans_rows.cl: the planes, then chroma's guide.
#define ROWS_PITCH(patch, search) ROUND_UP(ROUND_UP(search, 4) + TILE_W + 2 * (patch) + (search), 4)
#define ROWS_AREA(patch, search) (ROWS_PITCH(patch, search) * (TILE_H + 2 * ((patch) + (search))))
#define ROWS_ARRAYS(patch, search, planes) LOCAL(float, tiles, (2 * (planes)-1) * ROWS_AREA(patch, search))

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

// blocks.cl. With WIDE, a cell has room for all channels.
#define REACH 8 // samples beyond the tile, each way
#define SPAN ROUND_UP(TILE_W + 2 * REACH, CELL * LANES)
#define CELLS (SPAN / CELL)
#define SIGNAL_ROW SPAN
#define SIGNAL_AREA (SIGNAL_ROW * (TILE_H + 2 * REACH) + ROUND_UP(2 * LANES, 8))
#define MOST_CHANNELS 12
#define CELL_AREA (CELLS * (TILE_H + 2 * REACH) / CELL + (WIDE ? 0 : 2 * LANES))
#define CELL_SHORTS(channels) (CELL_AREA * (WIDE ? MOST_CHANNELS : (channels)))

// lapped.cl. With WIDE, the noise is found in a patch of 7 rows of 8 for each corner, one plane at a time.
#define CORNERS ((TILE_W / CELL + 1) * (TILE_H / CELL + 1))
#define NOISE_SHORTS(planes) (WIDE ? 7 * 8 * CORNERS : (planes)*SIGNAL_AREA)
// Two arrays are used twice:
//
//   rule_cells   first | the cells' sums |                     then | the rules |
//   work         first | features | with WIDE, the weights |   then | the residual |
#define LAPPED_ARRAYS(planes, judged, weights)                                                               \
    LOCAL(short, signal_tiles, (planes)*SIGNAL_AREA);                                                        \
    LOCAL(short, rule_cells, CELL_SHORTS(10));                                                               \
    LOCAL(short, work, LARGER((judged) + (WIDE ? 2 * (weights) : 0), NOISE_SHORTS(planes)));                 \
    LOCAL(float, spectrum_floats, 4 * LANES + 16)

// dct.cl
#define COARSE_ROW (2 * CELLS)
#define DCT_WEIGHTS_START CELL_SHORTS(8)
#define DCT_ARRAYS(planes, weights)                                                                          \
    LAPPED_ARRAYS(planes, DCT_WEIGHTS_START, weights);                                                       \
    LOCAL(short, coarse, WIDE ? 1 : COARSE_ROW*(TILE_H / 2 + 4) + 2 * LANES)
// A plane of noise at one level, for each of the planes in turn.
#define LEVEL_PITCH(width) ROUND_UP(width, 64)

// history.cl. Each row is extended by a margin to either side, so that a window which motion has moved needs
// no test for the left or right border. The grid of vectors has a point on each border.
#define HISTORY_MARGIN 32
#define HISTORY_PITCH(values) (ROUND_UP(values, 64) + 2 * HISTORY_MARGIN)
#define WINDOW 16
#define GRID_POINTS(samples, spacing) (((samples) + (spacing)-1) / (spacing) + 1)

// temporal.cl divides `work`:  | the prediction, then the sums near the corners | texture | weights |
#define MEMORIES 2
#define PREDICTION_ROW(planes) ((planes) * (SPAN + 16))
#define PREDICTION_AREA(planes) (PREDICTION_ROW(planes) * (TILE_H + 2 * REACH) + ROUND_UP(4 * LANES, 8))
#define TEXTURE_START(spacing, planes)                                                                       \
    LARGER((spacing) > 0 && !WIDE ? PREDICTION_AREA(planes) : 0, CELL_SHORTS(8 + (planes)))
#define TEMPORAL_WEIGHTS_START(spacing, planes, thorough)                                                    \
    (TEXTURE_START(spacing, planes) + ROUND_UP(CELL_SHORTS(8) / ((thorough) ? 1 : 4), 8))
#define TEMPORAL_ARRAYS(spacing, planes, thorough, weights)                                                  \
    LAPPED_ARRAYS(planes, TEMPORAL_WEIGHTS_START(spacing, planes, thorough), weights)

// changes.cl
#define CHECKED_ROWS 32

typedef struct {
    int differs; // from the last frame, as far as the comparison has come
    int repeats; // in a row
    int repeated, cut;
} Changes;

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
    int finding; // its index in each plane of findings
} WindowSearch;

#define MOTION_ARRAYS                                                                                        \
    LOCAL(short, tile, TILE_AREA(WINDOW / 2));                                                               \
    LOCAL(WindowSearch, searches, MOST_WINDOWS);                                                             \
    LOCAL(int, strips, SOLO ? 1 : MOST_WINDOWS* PLACES* STRIPS)

// consensus.cl
#define NEIGHBOURS 2 // each way
#define FINDING_PLANES 14
#define KEPT_FINDINGS 5 // of those planes, which the search leaves alone
#define FINDING_MARGIN (2 * NEIGHBOURS)
#define FINDING_PITCH(cols) (ROUND_UP(cols, 16) + 2 * FINDING_MARGIN)
#define FINDING_AREA(cols, rows) (FINDING_PITCH(cols) * ((rows) + 2 * FINDING_MARGIN))
#define SETTLE_STRETCH 4 // the grid is small, so its launch is made taller to give more groups

// meter.cl
#define MEASURED_SIDE 8

typedef struct {
    Float16 hidden;         // the networks' scratch
    Float8 terms[4];        // for the sums over the plane
    Float8 slow, next_slow; // the levels of its change, averaged over time
    float features[36];
    float level; // as the first network has it
    float brightness;
    // Each is a value times its weight, and the weight:
    Float2 estimate; // the first network's level
    Float2 evidence; // how far the second's is above the curve, summed over time
    Float2 detail;   // how far its own level is above the noise's
} MeasuredBlock;

typedef struct {
    Float8 curve;
    Float8 means; // of the first network's answers, and then of the second's for the bands
    int frames;   // that differed, up to 3
    int is_new;
} MeterState;

// sensor.cl: the running mean of the frames, with a margin of MEAN_MARGIN values before and after it.
#define MEAN_MARGIN 16
#define MEAN_PITCH(width) ROUND_UP(width, 32)
#define MEAN_VALUES(width, height) (MEAN_PITCH(width) * ((height) + ((height) + 1) / 2) + 2 * MEAN_MARGIN)

// stripes.cl: each plane has lists with a value for each line, and a margin on both sides.
#define STRIPE_SEGMENTS 64
#define STRIPE_MARGIN 32
#define STRIPE_PITCH(lines) (ROUND_UP(lines, 32) + 2 * STRIPE_MARGIN)
#define STRIPE_LISTS (6 + 2 * STRIPE_SEGMENTS)

// specks.cl
#define SPECK_KINDS 6
#define SPECK_RANKS 16

typedef struct {
    int counts[SPECK_KINDS][SPECK_RANKS];
    int last_rank[SPECK_KINDS]; // that is taken for a defect
} SpeckCensus;

// tone.cl and exposure.cl: each plane has a grid of nodes, with room for as many as luma has.
#define NODE_SPACING 16
#define NODES(samples) (((samples) + NODE_SPACING - 1) / NODE_SPACING + 1)
#define CURVE_STEPS 16 // to a code value
#define CHANGE_BINS 256
#define EXPOSURE_ARRAYS                                                                                      \
    LOCAL_ROWS(int, bins, 3, CHANGE_BINS);                                                                   \
    LOCAL(float, points, 256)

typedef struct {
    short luma[256 * CURVE_STEPS]; // the curve, in 64ths
    short chroma[256];             // the factor on colour by luma, in 1024ths
    float slope[256];
    int debanding; // the most that it may move a sample, in 64ths
    // Kept from frame to frame. All but the count are base-2 logarithms.
    float frames, level, steadying, gain;
} TonePlan;

// to_xrgb.cl
#define XRGB_ARRAYS                                                                                          \
    LOCAL_ROWS(short, columns, 5, TILE_W);                                                                   \
    LOCAL_ROWS(short, rows, 4, TILE_H);                                                                      \
    LOCAL_ROWS(short, planes, 3, 2 * TILE_H * TILE_W)

#ifdef __cplusplus
} // namespace ungrain
#endif
