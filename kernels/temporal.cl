// A recursive filter along motion, with a gain for each DCT coefficient.
//
//   history = out = in - the noise in (in - the history, moved)
//
// `left` is the variance of the noise still in the history, over that of a new frame. So the difference has
// noise of sigma * sqrt(1 + left), and at most the share 1 / (1 + left) of it goes, as in a running mean.
// What the network takes for change stays (lapped.cl). It also says how far it has trusted the history,
// which gives the next `left`, and it notes two numbers of its own for the next frame: its memory.
//
// With AHEAD, `in` is such a result and the next frame stands in for the history. PLANES is 1 for luma, and 2
// for U and V, which share their rules. SPACING is that of the motion vectors, or 0 for none.

#define WITH_DC 1
#define EXTRA_INPUTS (4 + MEMORIES + THOROUGH * (GROUPS - 1))
#define OUTPUTS (GROUPS + 2 + MEMORIES)
#include "history_rows.cl"
#include "judge.cl"
#if SPACING
#include "prediction.cl"
#endif

#define DRIFT_INPUT EXTRA_INPUT
#define LEFT_INPUT (DRIFT_INPUT + 2)
#define MEMORY_INPUT (LEFT_INPUT + 1)
#define TEXTURE_INPUT (MEMORY_INPUT + MEMORIES - 1) // by the group, from 1
#define SPEED_INPUT (EXTRA_INPUT + EXTRA_INPUTS - 1)
#define TRUST_OUTPUT (GROUPS + 1)
#define MEMORY_OUTPUT (TRUST_OUTPUT + 1)

// The state is `left` and then the memory, each laid out as a noise map.
#define STATE_UNIT 16384.0f
#define STATE_AREA(s) ((s).pitch * ROUND_UP((s).rows, 2))

// Four vectors of each plane of the moved history, with SIGNAL_BITS.
INLINE void read_prediction(History h, local const short* work, Tile t, int x, int y, vshort* v)
{
    global const short* row = history_row(h, t.y + y);
    FOR_UNROLLED (i, 2 * PLANES, 4)
        PREFETCH(row + (t.x + x + TILE_W) * PLANES + 32 * i);
#if SPACING
    READ_FOUR_OF(local, PREDICTION_ORIGIN(work) + y * PREDICTION_ROW(PLANES) + x * PLANES, 0, SPAN, v);
#else
    READ_FOUR_OF(global, row, t.x + x, t.width, v);
#endif
    UNROLL
    for (int k = 0; k < PLANES * CELL; ++k)
        v[k] = SPACING ? clamp_s(shift_even(v[k], PREDICTION_BITS - SIGNAL_BITS), splat(0),
                                 splat(255 << SIGNAL_BITS))
                       : shift_even(v[k], HISTORY_BITS - SIGNAL_BITS);
}

// Deals the cleaner of the two pictures into `signal` if `to_survey`, and otherwise their difference.
INLINE void deal_signal(local short* signal, Source first, Source second, Tile t, History h,
                        local const short* work, int to_survey)
{
    FOR_SPAN (x, y, t) {
        ARRAY(vshort, before, 2 * CELL);
        if (!to_survey || !AHEAD)
            read_prediction(h, work, t, x, y, before);
        UNROLL
        for (int plane = 0; plane < PLANES; ++plane) {
            ARRAY(vshort, v, CELL);
            if (!to_survey || AHEAD)
                read_four(plane ? second : first, t, x, y, v);
            UNROLL
            for (int k = 0; k < CELL; ++k)
                v[k] = !to_survey ? (v[k] << SIGNAL_BITS) - before[plane * CELL + k]
                       : AHEAD    ? v[k] << SIGNAL_BITS
                                  : before[plane * CELL + k];
            deal(signal + plane * SIGNAL_AREA, x, y, v);
        }
    }
    sync();
}

// Where the picture has texture, a difference is likelier to be motion that was not quite followed.
INLINE void survey_texture(local const short* picture, local short* texture, Tile t, const vcoef* whiten)
{
    FOR_CELLS (i, j, t, -1, 1) {
        ARRAY(vshort, sums, MOST_CHANNELS);
        sum_block(picture + SIGNAL_AT(CELL * i, CELL * j), (int2)0, whiten, 1, sums);
        put_channels(texture + CELL_AT(i, j), sums, 1, GROUPS);
    }
    sync();
}

// How far the difference's mean is from 0, near and far: a fade shows there long before any one block.
INLINE void observe_drift(vfloat* hidden, constant float* weights, local const short* near, vfloat scale)
{
    vfloat close = (vfloat)0, far = (vfloat)0;
    UNROLL
    for (int plane = 0; plane < PLANES; ++plane) {
#define MEANS(i, j) get_channel(near + CELL_AT(i, j), GROUPS + plane)
        close += to_float(abs_s(MEANS(0, 0)));
        far += to_float(abs_s(MEANS(-1, -1) + MEANS(1, -1) + MEANS(-1, 1) + MEANS(1, 1)));
    }
    feed(hidden, weights, DRIFT_INPUT, quick_log2(close * scale * (0.5f / PLANES) + 1) - 1);
    feed(hidden, weights, DRIFT_INPUT + 1, quick_log2(far * scale * (0.25f / PLANES) + 1) - 1);
}

// Of the windows that these corners lie in: 0 at rest, and at most 1.5. A history at rest is exact.
INLINE vfloat read_speed(Vectors vectors, int col, int row)
{
#if SPACING
    // The cells from one point of the grid to the next.
    const int cells = SPACING / (CELL * PLANES);
    global const short* p = (global const short*)(vectors.data + (row + cells / 2) / cells * vectors.cols +
                                                  (col + (LANES == 1) * cells / 2) / cells);
#if LANES == 1
    float sixteenths = abs(p[0]) + abs(p[1]);
#else
    // The first corner is on a point. The lanes past the plane read on, into the buffer's slack.
    vshort points = add_pairs(abs_s(read_history(p)), abs_s(read_history(p + LANES)));
    vfloat sixteenths = to_float(cells == 1   ? points
                                 : cells == 2 ? points.s0112233445566778
                                              : points.s0011112222333344);
#endif
    return min_f(quick_log2(1 + sixteenths * (0.25f / PLANES)), (vfloat)3) * 0.5f;
#else
    return (vfloat)0.75f; // unknown
#endif
}

INLINE vshort read_cells(global const short* map, Strength s, int col, int row)
{
    PREFETCH(map + (row + 2) * s.pitch + col + LANES);
    return read_shorts(map, s.pitch, (int2)(s.cols, s.rows), col, row, 1);
}

// Within a cell of the plane's border the network sees some noise twice, in the mirror, and would take a
// chance peak for change more often.
INLINE vfloat border_factor(Strength s, int col, int row)
{
    vfloat across = (float)col + LANE_INDEX;
    vfloat depth = min_f(min_f(across, (float)s.cols - across), (vfloat)MIN(row, s.rows - row));
    return depth < 2 ? (vfloat)1.15f : (vfloat)1;
}

// Also writes the next state, and the map of the noise that is left. `limit` is the largest cap.
INLINE void set_rules(local short* rules, local const short* signal, local const short* near,
                      local const short* texture, Tile t, Strength s, float8 bands, const vcoef* whiten,
                      constant float* weights, Vectors vectors, float limit, float sternness,
                      global const short* state, global short* next_state, global short* map)
{
    FOR_CORNERS(i, j, t)
    {
        RENEW(weights);
        int col = t.x / CELL + i, row = t.y / CELL + j, cell = CELL_AT(i, j);
        vfloat left = to_float(read_cells(state, s, col, row)) * (1 / STATE_UNIT);
        vfloat mapped = to_float(read_cells(s.map, s, col, row));
        vfloat sigma = (s.fixed + s.sigmas / MAP_UNIT * mapped) * root(1 + left) * border_factor(s, col, row);
        vfloat scale = reciprocal(sigma * whitened_unit(bands) + 1e-3f);

        ARRAY(vfloat, hidden, WIDTH);
        observe(hidden, weights, signal + SIGNAL_AT(CELL * i, CELL * j), near + cell, whiten, bands, sigma,
                scale);
        observe_drift(hidden, weights, near + cell, scale);
        feed(hidden, weights, LEFT_INPUT, quick_log2(left) * 0.5f + 1);
        NO_UNROLL
        for (int n = 0; n < MEMORIES; ++n)
            feed(hidden, weights, MEMORY_INPUT + n,
                 to_float(read_cells(state + (1 + n) * STATE_AREA(s), s, col, row)) * (1 / STATE_UNIT));
        UNROLL_GROUPS
        for (int group = 1; THOROUGH && group < GROUPS; ++group)
            feed(hidden, weights, TEXTURE_INPUT + group,
                 feature(around(texture + cell, group), group, 4, scale));
        feed(hidden, weights, SPEED_INPUT, read_speed(vectors, col, row));
        ARRAY(vfloat, outputs, OUTPUTS);
        think(hidden, weights, outputs);
        // The history is off by more than its noise, so the next frame may weigh twice what noise would say.
        vfloat cap = min_f(AHEAD ? 2 * left * reciprocal(1 + 2 * left) : reciprocal(1 + left), (vfloat)limit);
        write_rule(rules + cell, outputs, scale, sternness, cap);

        // The last corners belong to the next tiles.
        int count = MIN(t.cols / CELL - i, s.cols - col), at = row * s.pitch + col;
        if (j == CELL_ROWS(t) || count <= 0)
            continue;
        vfloat other = cap * clamp_f(1 + (outputs[TRUST_OUTPUT] - 0.2f) * sternness, 0, 1);
        vfloat own = 1 - other;
        left = AHEAD ? own * own * left + other * other : own * own + other * other * left;
        write_some_shorts(map + at, count, round_to_short(mapped * root(left)));
        if (AHEAD)
            continue;
        write_some_shorts(next_state + at, count, to_short(left * STATE_UNIT));
        UNROLL
        for (int n = 0; n < MEMORIES; ++n)
            write_some_shorts(
                next_state + (1 + n) * STATE_AREA(s) + at, count,
                to_short(clamp_f(outputs[MEMORY_OUTPUT + n], -1, 1) * (limit > 0 ? STATE_UNIT : 0)));
    }
}

INLINE void keep_state(Tile t, Strength s, global const short* state, global short* next_state)
{
    FOR_BLOCKS (i, j, 0, MIN(TILE_W / CELL, s.cols - t.x / CELL), 0, CELL_ROWS(t), 1, 1)
        for (int n = 0; n <= MEMORIES; ++n) {
            int at = n * STATE_AREA(s) + (t.y / CELL + j) * s.pitch + t.x / CELL + i;
            next_state[at] = state[at];
        }
}

// A repeated frame gives the history again.
INLINE void write_results(local const NoiseSample* noise, Source first, Source second, Target out_first,
                          Target out_second, Tile t, History h, int repeated, global short* next_history)
{
    FOR_BLOCKS (x, y, 0, t.cols, 0, t.rows, CELL * LANES, 1) {
        ARRAY(vshort, fine, 2 * CELL);
        ARRAY(vshort, rounded, 2 * CELL);
        if (repeated) {
            READ_FOUR_OF(global, history_row(h, t.y + y), t.x + x, t.width, fine);
            UNROLL
            for (int k = 0; k < PLANES * CELL; ++k)
                fine[k] >>= HISTORY_BITS - NOISE_BITS;
        } else {
            UNROLL
            for (int plane = 0; plane < PLANES; ++plane) {
                ARRAY(vshort, found, CELL);
                vshort* own = fine + plane * CELL;
                collect(noise + plane * NOISE_AREA, x, y, found);
                read_four(plane ? second : first, t, x, y, own);
                UNROLL
                for (int k = 0; k < CELL; ++k)
                    own[k] = clamp_s((own[k] << NOISE_BITS) - found[k], splat(0), splat(255 << NOISE_BITS));
            }
        }
        UNROLL
        for (int k = 0; k < PLANES * CELL; ++k)
            rounded[k] = shift_even(fine[k], NOISE_BITS);
        write_four(out_first, out_second, PLANES, t, x, y, rounded, rounded + CELL);
        if (!AHEAD)
            write_history(next_history, t, x, y, fine);
    }
    if (!AHEAD)
        extend_history(next_history, t);
}

kernel void temporal(SOURCE(first), SOURCE(second), TARGET(out_first), TARGET(out_second), int2 size,
                     STRENGTH(sigma), constant float* weights, TemporalSettings settings,
                     global const short* history, global const short* state, global short* next_history,
                     global short* next_state, global short* map, global const short2* vectors,
                     int2 luma_size, global const Changes* changes)
{
    TEMPORAL_ARRAYS(SPACING, PLANES, THOROUGH);
    local short* signal = SIGNAL_ORIGIN(signal_tiles);
    local NoiseSample* noise = NOISE_ORIGIN(work);
    local short *rules = CELL_ORIGIN(rule_cells), *near = CELL_ORIGIN(near_cells);
    local short* texture = CELL_ORIGIN(texture_cells);

    Tile t = this_tile(size);
    Strength s = strength(sigma);
    History h = history_of(history, size, PLANES);
    int repeated = changes->repeated && !settings.forget && !AHEAD;
    if (repeated) {
        keep_state(t, s, state, next_state);
    } else {
        float8 bands = bands_of(s, 0);
        ARRAY(vcoef, whiten, 16);
        make_whiten(bands, whiten);
        Vectors motion = vectors_of(vectors, luma_size, SPACING ? SPACING : WINDOW);
#if SPACING
        predict(work, h, motion, t);
#endif
        if (THOROUGH) {
            deal_signal(signal, source(first), source(second), t, h, work, 1);
            survey_texture(signal, texture, t, whiten);
        }
        deal_signal(signal, source(first), source(second), t, h, work, 0);
        mirror_borders(signal, t);
        survey(signal, rules, near, t, whiten);
        int forget = settings.forget || changes->cut || changes->repeated;
        set_rules(rules, signal, near, texture, t, s, bands, whiten, weights, motion,
                  forget  ? 0
                  : AHEAD ? 1
                          : 1 - 1 / settings.frames,
                  1 / settings.tolerance, state, next_state, map);
        clear(work, NOISE_SHORTS(PLANES));
        sync();
        for (int plane = 0; plane < PLANES; ++plane)
            find_noise(signal + plane * SIGNAL_AREA, noise + plane * NOISE_AREA, rules, rules, 0, t, whiten,
                       settings.effort);
    }
    write_results(noise, source(first), source(second), target(out_first), target(out_second), t, h, repeated,
                  next_history);
}
