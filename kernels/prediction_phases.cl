// predict() in 16-bit vectors. The windows are put together in `work`, in rows as the history's.

#define PREDICTION_ORIGIN(array) ((array) + REACH * PREDICTION_ROW(PLANES) + 16 * PLANES)

INLINE vshort interpolate_row(global const short* p, const vshort* taps)
{
    vshort sum = splat(0);
    UNROLL
    for (int i = 0; i < TAPS; ++i)
        sum += mul_q15(read_history(p + (i - 2) * PLANES), taps[i]);
    return sum;
}

INLINE void emit(local short* out, vshort value, vshort fade, int row)
{
    if (LAYERS > 1)
        value = get(out) + mul_q15(value, fade * splat(128 * kFade[PLANES - 1][row * PLANES]));
    put(out, value);
}

// The rows [first, last) of one strip of a window, whose corner is to come from `from`, in sixteenths.
INLINE void move_strip(local short* out, History h, int2 from, int lane, int first, int last)
{
    int x = source_column(h, from.x) * PLANES + lane, y = from.y >> SUBPEL_BITS;
    vshort fade = CONVERT(SHORT, LOAD(constant, short, kFade[PLANES - 1] + lane));
    if (((from.x | from.y) & 15) == 0) {
#define COPY(p, row)                                                                                         \
    emit(out + (row)*PREDICTION_ROW(PLANES), SHIFT_EVEN(read_history(p), HISTORY_BITS - PREDICTION_BITS),    \
         fade, row)
        if (SOLO && last - first == WINDOW_SIDE && y >= 0 && y + WINDOW_SIDE <= h.height) {
            global const short* p = h.data + y * h.pitch + x;
            UNROLL
            for (int row = 0; row < WINDOW_SIDE; ++row, p += h.pitch)
                COPY(p, row);
        } else {
            for (int row = first; row < last; ++row)
                COPY(history_row(h, y + row) + x, row);
        }
        return;
    }

    ARRAY(vshort, across, TAPS);
    ARRAY(vshort, down, TAPS);
    ARRAY(vshort, rows, TAPS);
    UNROLL
    for (int i = 0; i < TAPS; ++i) {
        across[i] = splat(kLanczos[from.x & 15][i]);
        down[i] = splat(kLanczos[from.y & 15][i]);
        rows[i] = splat(0);
    }
    for (int row = first - (TAPS - 1); row < last; ++row) {
        UNROLL
        for (int i = 0; i + 1 < TAPS; ++i)
            rows[i] = rows[i + 1];
        rows[TAPS - 1] = interpolate_row(history_row(h, y + row + 3) + x, across);
        if (row < first)
            continue;
        vshort sum = splat(0);
        UNROLL
        for (int i = 0; i < TAPS; ++i)
            sum += mul_q15(rows[i], down[i]);
        emit(out + row * PREDICTION_ROW(PLANES), sum, fade, row);
    }
}

INLINE void predict(local short* signal, local short* work, History h, Vectors vectors, Tile t)
{
    local short* out = PREDICTION_ORIGIN(work);
    int bottom = ROUND_UP(t.rows, CELL) + REACH;
    if (LAYERS > 1) {
        FOR_ITEMS (i, PREDICTION_AREA(PLANES) / LANES)
            put(work + i * LANES, splat(0));
        sync();
    }
    for (int layer = 0; layer < LAYERS; ++layer) {
        int2 start = first_window(layer);
        FOR_BLOCKS (lane, y, 0, (t.cols + REACH - start.x) * PLANES, start.y, bottom, LANES, WINDOW_SIDE) {
            int x = start.x + (uint)lane / WINDOW * WINDOW_SIDE;
            move_strip(out + y * PREDICTION_ROW(PLANES) + start.x * PLANES + lane, h,
                       source_of(vectors, (int2)(t.x + x, t.y + y)), (uint)lane % WINDOW, MAX(-REACH - y, 0),
                       MIN(bottom - y, WINDOW_SIDE));
        }
        sync();
    }
    FOR_SPAN (x, y, t) {
        ARRAY(vshort, v, 2 * CELL);
        prefetch_history(h, t, x, y);
        READ_FOUR_OF(local, out + y * PREDICTION_ROW(PLANES) + x * PLANES, 0, SPAN, v);
        UNROLL
        for (int k = 0; k < PLANES * CELL; ++k)
            v[k] =
                clamp_s(SHIFT_EVEN(v[k], PREDICTION_BITS - SIGNAL_BITS), splat(0), splat(255 << SIGNAL_BITS));
        deal_planes(signal, x, y, v);
    }
    sync();
}
