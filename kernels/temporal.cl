// A recursive filter along motion: a Kalman filter (Kalman 1960), with a gain for each DCT coefficient.
//
//   history = out = in - the noise in (in - the history, moved)
//
// With `left` the variance still in the history over that of a new frame, the difference has noise of
// sigma * sqrt(1 + left), and at most the share 1 / (1 + left + drift) of it goes. Coefficients
// larger than that noise explains are change, and stay (lapped.cl). Then left = 1 - the mean share.
//
// SPACING is that of the motion vectors, or 0 for none.

#define WITH_DC 1
#define OWN 2
#define ALL_SHIFT 1
#include "history.cl"
#include "lapped.cl"
#if SPACING
#include "prediction.cl"
#endif

// The share starts to fall at about the m of noise alone. `tolerance` says how slowly it does.
#define KNEE 11.667f
#define SLOPE 0.09f
#define LEFT_UNIT 16384.0f

// One frame's state comes in and the next one's goes out. `left` and `map` are laid out as noise maps.
typedef struct {
    global const short *history, *left;
    global short *next_history, *next_left, *map;
    Vectors vectors;
} State;

#define PROBES 16 // each way

// Says whether the scene is another one: whether most of a grid of cells differ from their history by more
// than noise can. A search finds some likeness in any scene, so along motion a third of them is enough.
kernel void find_cut(SOURCE(in), int2 size, STRENGTH(sigma), global const short* history,
                     global const short2* vectors, global int* cut)
{
    local char changed[2][PROBES * PROBES]; // in place, and along motion
    Strength s = strength(sigma);
    History h = history_of(history, size, 1);
    Source in = source(in);
    float spread = band(s, 0, 0) * CELL;
    FOR_ITEMS (i, PROBES * PROBES) {
        int2 at = (2 * (int2)(i % PROBES, i / PROBES) + 1) * size / (2 * PROBES), from = at;
#if SPACING
        from += whole(vector_at(vectors_of(vectors, size, SPACING), (at.x + SPACING / 2) / SPACING,
                                (at.y + SPACING / 2) / SPACING),
                      SUBPEL_BITS);
#endif
        for (int moved = 0; moved < 2; ++moved) {
            int2 old = moved ? from : at;
            float difference = 0;
            for (int y = 0; y < CELL; ++y)
                for (int x = 0; x < CELL; ++x)
                    difference += row_of(in, at.y + y, size.y)[MIN(at.x + x, size.x - 1)] -
                                  history_row(h, old.y + y)[CLAMP(old.x + x, 0, size.x - 1)] / 128.0f;
            changed[moved][i] = fabs(difference) >
                                3 * spread * strength_in_cell(s, at.x / CELL, at.y / CELL) + 4 * CELL * CELL;
        }
    }
    sync();
    FOR_ITEMS (first, 1) {
        int in_place = 0, moved = 0;
        for (int i = 0; i < PROBES * PROBES; ++i) {
            in_place += changed[0][i];
            moved += changed[1][i];
        }
        *cut = in_place > PROBES * PROBES * 5 / 8 && moved > PROBES * PROBES / 3;
    }
}

// The noise left in the history that moves to these cells.
INLINE vfloat read_left(State state, Strength s, int planes, int col, int row)
{
#if SPACING
    short lanes[LANES];
    for (int i = 0; i < LANES; ++i) {
        int2 cell = (int2)(col + i, row), point = ((cell * CELL + CELL / 2) * planes + SPACING / 2) / SPACING;
        cell += whole(vector_at(state.vectors, point.x, point.y), SUBPEL_BITS + 1 + planes);
        lanes[i] = state.left[CLAMP(cell.y, 0, s.rows - 1) * s.pitch + CLAMP(cell.x, 0, s.cols - 1)];
    }
    return CONVERT(float, LOAD(private, short, lanes)) / LEFT_UNIT;
#else
    return to_float(read_shorts(state.left, s.pitch, (int2)(s.cols, s.rows), col, row, 1)) / LEFT_UNIT;
#endif
}

INLINE vshort read_map(Strength s, int col, int row)
{
    return read_shorts(s.map, s.pitch, (int2)(s.cols, s.rows), col, row, 1);
}

// Deals in - prediction into the planes' signals, PHASED_AREA apart.
INLINE void subtract(local short* signal, const Source* in, int planes, Tile t, History h, local short* work)
{
    FOR_SPAN (x, y, t) {
        vshort v[2][CELL];
        FOR_UNROLLED (i, planes, 2)
            read_four(in[i], t, x, y, v[i]);
        global const short* row = history_row(h, t.y + y);
        FOR_UNROLLED (i, 2 * planes, 4)
            PREFETCH(row + (t.x + x + TILE_W) * planes + 32 * i);
        UNROLL
        for (int k = 0; k < CELL; ++k) {
            int at = x + k * LANES;
            vshort before[2];
            FOR_UNROLLED (i, planes, 2)
#if SPACING
                before[i] = get(PREDICTION_ORIGIN(work, planes) + y * PREDICTION_ROW(planes) + at * planes +
                                i * LANES);
#else
                before[i] = read_history(row + MIN(t.x + at, t.width) * planes + i * LANES) >>
                            (HISTORY_BITS - PREDICTION_BITS);
#endif
            if (planes == 2)
                unzip(before[0], before[1], before, before + 1);
            FOR_UNROLLED (i, planes, 2)
                v[i][k] = (v[i][k] << SIGNAL_BITS) - shift_round(before[i], PREDICTION_BITS - SIGNAL_BITS);
        }
        FOR_UNROLLED (i, planes, 2)
            deal(signal + i * PHASED_AREA, x, y, v[i]);
    }
}

INLINE void write_results(local const short* noise, const Source* in, const Target* out, int planes, Tile t,
                          global short* history, int pitch)
{
    FOR_BLOCKS (x, y, 0, t.cols, 0, t.rows, CELL * LANES, 1) {
        vshort fine[2][CELL], rounded[2][CELL];
        FOR_UNROLLED (i, planes, 2) {
            vshort found[CELL];
            collect(noise + i * PHASED_AREA, x, y, found);
            read_four(in[i], t, x, y, fine[i]);
            UNROLL
            for (int k = 0; k < CELL; ++k) {
                fine[i][k] =
                    clamp_s((fine[i][k] << NOISE_BITS) - found[k], splat(0), splat(255 << NOISE_BITS));
                rounded[i][k] = shift_round(fine[i][k], NOISE_BITS);
            }
        }
        write_four(out[0], out[1], planes, t, x, y, rounded[0], rounded[1]);

        global short* p = history + (t.y + y) * pitch + (t.x + x) * planes;
        FOR_UNROLLED (i, 2 * planes, 4)
            PREFETCH(p + TILE_W * planes + 32 * i);
        FOR_UNROLLED (k, vectors_left(t, x), CELL) {
            vshort values[2] = {fine[0][k]};
            if (planes == 2)
                zip(fine[0][k], fine[1][k], values, values + 1);
            FOR_UNROLLED (i, planes, 2)
                write_shorts(p + (k * planes + i) * LANES, values[i] << 1);
        }
    }

    barrier(CLK_GLOBAL_MEM_FENCE);
    if (t.x == 0 || t.x + TILE_W >= t.width)
        FOR_BLOCKS (x, y, 0, HISTORY_MARGIN, 0, t.rows, 1, 1) {
            global short* row = history + (t.y + y) * pitch;
            if (t.x == 0)
                row[x - HISTORY_MARGIN] = row[x % planes];
            if (t.x + TILE_W >= t.width)
                row[t.width * planes + x] = row[(t.width - 1) * planes + x % planes];
        }
}

INLINE void filter(const Source* in, const Target* out, int planes, Tile t, Strength s, TemporalSettings set,
                   State state, local short* signal, local short* work, local short* cell_arrays)
{
    History h = history_of(state.history, (int2)(t.width, t.height), planes);
    Cells cells = {CELL_ORIGIN(cell_arrays), CELL_ORIGIN(cell_arrays + CELL_AREA),
                   CELL_ORIGIN(cell_arrays + 2 * CELL_AREA)};
    Bands bands = make_bands(s, 0, 1 + KNEE * SLOPE / set.tolerance, set.effort);
    int col = t.x / CELL, row = t.y / CELL;
    // 1 / drift, such that a new frame's weight settles at 1 / frames.
    float steadiness = set.forget ? 0 : set.frames * (set.frames - 1);

    FOR_CELLS (i, j, t) {
        vfloat left = read_left(state, s, planes, col + i, row + j);
        vfloat sigma = s.fixed + s.sigmas / MAP_UNIT * to_float(read_map(s, col + i, row + j));
        vfloat cap = 32767 * steadiness / ((1 + left) * steadiness + 1);
        put(cells.slopes + j * CELLS + i, cell_slope(bands, SLOPE / set.tolerance, sigma * root(1 + left)));
        put(cells.caps + j * CELLS + i, to_short(cap));
        put(cells.shares + j * CELLS + i, splat(0));
    }
#if SPACING
    predict(work, h, state.vectors, planes, t);
#endif
    subtract(PHASED_ORIGIN(signal), in, planes, t, h, work);
    sync();
    clear(work, planes * PHASED_AREA);
    sync();
    for (int i = 0; i < planes; ++i)
        find_noise(PHASED_ORIGIN(signal + i * PHASED_AREA), PHASED_ORIGIN(work + i * PHASED_AREA), cells, t,
                   bands);

    write_results(PHASED_ORIGIN(work), in, out, planes, t, state.next_history + HISTORY_MARGIN, h.pitch);
    FOR_BLOCKS (i, j, 0, t.cols / CELL, 0, (t.rows + CELL - 1) / CELL, LANES, 1) {
        vfloat shares = CONVERT(float, as_vushort(get(cells.shares + j * CELLS + i)) & (vushort)0xffff);
        vfloat left = 1 - to_float(get(cells.caps + j * CELLS + i)) / 32767 * shares /
                              (16 * SHARE_ONE * planes << set.effort);
        vshort values[2] = {round_to_short(left * LEFT_UNIT),
                            round_to_short(to_float(read_map(s, col + i, row + j)) * root(left))};
        int count = MIN(t.cols / CELL, s.cols - col) - i, at = (row + j) * s.pitch + col + i;
        write_some_shorts(state.next_left + at, count, values[0]);
        write_some_shorts(state.map + at, count, values[1]);
    }
}

#define STATE_PARAMETERS                                                                                     \
    global const short *history, global const short *left, global short *next_history,                       \
        global short *next_left, global short *map, global const short2 *vectors, int2 luma_size,            \
        global const int *cut
#define STATE                                                                                                \
    ((State){history, left, next_history, next_left, map,                                                    \
             vectors_of(vectors, luma_size, SPACING ? SPACING : WINDOW)})

kernel void temporal_luma(SOURCE(in), TARGET(out), int2 size, STRENGTH(sigma), TemporalSettings settings,
                          STATE_PARAMETERS)
{
    TEMPORAL_ARRAYS(SPACING, 1);
    Source in[2] = {source(in)};
    Target out[2] = {target(out)};
    settings.forget |= *cut;
    filter(in, out, 1, this_tile(size), strength(sigma), settings, STATE, signal, work, cells);
}

kernel void temporal_chroma(SOURCE(u), SOURCE(v), TARGET(out_u), TARGET(out_v), int2 size, STRENGTH(sigma),
                            TemporalSettings settings, STATE_PARAMETERS)
{
    TEMPORAL_ARRAYS(SPACING, 2);
    Source in[2] = {source(u), source(v)};
    Target out[2] = {target(out_u), target(out_v)};
    settings.forget |= *cut;
    filter(in, out, 2, this_tile(size), strength(sigma), settings, STATE, signal, work, cells);
}
