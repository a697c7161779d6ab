// predict() for embedded GPUs: in floats, four samples of one plane to a work-item, and straight into the
// signal's tile.

// Two samples of a plane, from an even place in a row of the history.
INLINE float2 read_pair(global const short* p, int pair, int plane)
{
#if PLANES == 1
    return convert_float2(((global const short2*)p)[pair]);
#else
    return convert_float2(as_short4(((global const uint2*)p)[pair] >> 16 * plane).even);
#endif
}

// Adds a row of a window to the earlier layers'. The last layer leaves SIGNAL_BITS.
INLINE void emit(local short* out, float4 value, float4 fade, int row, int layer)
{
    float unit = 1.0f / (1 << (HISTORY_BITS - PREDICTION_BITS));
    if (LAYERS > 1) {
        value = value * fade * (kFade[PLANES - 1][row * PLANES] * unit / 256) +
                (layer > 0 ? convert_float4(PART_AT(out)) : (float4)0);
        unit = 1;
    }
    PART_AT(out) = layer + 1 < LAYERS ? to_part(value, unit)
                                      : CLAMP(to_part(value, unit / (1 << (PREDICTION_BITS - SIGNAL_BITS))),
                                              (Part)0, (Part)(255 << SIGNAL_BITS));
}

// The rows [first, last) of the strip `offset` into a window, whose corner comes from `from`, in sixteenths.
INLINE void move_strip(local short* out, History h, int2 from, int offset, int plane, int first, int last,
                       int layer)
{
    int x = source_column(h, from.x) + offset, y = from.y >> SUBPEL_BITS;
    constant short* fades = kFade[PLANES - 1] + offset * PLANES;
    float4 fade = (float4)(fades[0], fades[PLANES], fades[2 * PLANES], fades[3 * PLANES]);
    // Most of a fixed camera's windows are at rest.
    if (((from.x | from.y) & 15) == 0 && x % CELL == 0) {
        h.data += x * PLANES;
        for (int row = first; row < last; ++row) {
            global const short* p = history_row(h, y + row);
            Part four =
                PLANES == 1 ? *(global const Part*)p : as_short8(*(global const uint4*)p >> 16 * plane).even;
            if (LAYERS == 1)
                PART_AT(out + row * SIGNAL_ROW) = round_to_even(four, HISTORY_BITS - SIGNAL_BITS);
            else
                emit(out + row * SIGNAL_ROW, convert_float4(four), fade, row, layer);
        }
        return;
    }

    // Reads start at an even place, so the taps across move right by one where the strip does not.
    ARRAY(float, across, TAPS + 1);
    ARRAY(float, down, TAPS);
    float before = 0;
    UNROLL
    for (int i = 0; i < TAPS; ++i) {
        float tap = kLanczos[from.x & 15][i] * (1.0f / 16384);
        across[i] = x & 1 ? before : tap;
        before = tap;
        down[i] = kLanczos[from.y & 15][i] * (1.0f / 16384);
    }
    across[TAPS] = x & 1 ? before : 0;
    h.data += ((x & ~1) - 2) * PLANES;

    // Each line is added to the six rows that it belongs to, of which the first is then complete.
    float4 a = 0, b = 0, c = 0, d = 0, e = 0;
    for (int row = first - (TAPS - 1); row < last; ++row) {
        global const short* p = history_row(h, y + row + 3);
        float2 pair = read_pair(p, 1, plane);
        float4 window = (float4)(read_pair(p, 0, plane), pair), line = across[0] * window;
        UNROLL
        for (int i = 1; i <= TAPS; ++i) {
            if (i % 2)
                pair = read_pair(p, (i + 3) / 2, plane);
            window = (float4)(window.yzw, i % 2 ? pair.x : pair.y);
            line += across[i] * window;
        }
        if (row >= first)
            emit(out + row * SIGNAL_ROW, a + down[5] * line, fade, row, layer);
        a = b + down[4] * line, b = c + down[3] * line, c = d + down[2] * line, d = e + down[1] * line;
        e = down[0] * line;
    }
}

INLINE void predict(local short* signal, local short* work, History h, Vectors vectors, Tile t)
{
    int bottom = ROUND_UP(t.rows, CELL) + REACH;
    for (int layer = 0; layer < (LAYERS == 1 ? 1 : HIDDEN(LAYERS)); ++layer) {
        int2 start = first_window(layer);
        FOR_BLOCKS (strip, y, 0, PLANES * CELLS, start.y, bottom, 1, WINDOW_SIDE) {
            int plane = (uint)strip % PLANES, x = (uint)strip / PLANES * CELL - REACH;
            int offset = (uint)(x - start.x) % WINDOW_SIDE;
            move_strip(BASE(short, signal + plane * SIGNAL_AREA + SIGNAL_AT(x, y)), h,
                       source_of(vectors, (int2)(t.x + x - offset, t.y + y)), offset, plane,
                       MAX(-REACH - y, 0), MIN(bottom - y, WINDOW_SIDE), layer);
        }
        sync();
    }
}
