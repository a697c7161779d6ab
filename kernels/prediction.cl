// Motion compensation: the history as it would look now.
//
// Each window is moved by its vector, through a 6-tap Lanczos filter; softer filters would blur the history
// a little more with every frame. With SPACING 8, four windows overlap everywhere and fade into each other.

#include "blocks.cl"
#include "history.cl"

#define PREDICTION_ORIGIN(array) ((array) + REACH * PREDICTION_ROW(PLANES) + 16 * PLANES)
#define TAPS 6

// For each sixteenth of a sample, in Q14.
constant short kLanczos[16][TAPS] = {
    {0, 0, 16384, 0, 0, 0},
    {190, -772, 16272, 919, -232, 7},
    {335, -1393, 15936, 1977, -501, 30},
    {436, -1862, 15384, 3157, -799, 68},
    {493, -2184, 14628, 4440, -1114, 121},
    {513, -2367, 13685, 5800, -1432, 185},
    {499, -2425, 12583, 7206, -1736, 257},
    {459, -2372, 11349, 8624, -2007, 331},
    {401, -2226, 10017, 10017, -2226, 401},
    {331, -2007, 8624, 11349, -2372, 459},
    {257, -1736, 7206, 12583, -2425, 499},
    {185, -1432, 5800, 13685, -2367, 513},
    {121, -1114, 4440, 14628, -2184, 493},
    {68, -799, 3157, 15384, -1862, 436},
    {30, -501, 1977, 15936, -1393, 335},
    {7, -232, 919, 16272, -772, 190},
};

// The rising and falling weights along a window's row: luma's, then those of interleaved chroma.
constant short kFade[2][WINDOW] = {{1, 3, 5, 7, 9, 11, 13, 15, 15, 13, 11, 9, 7, 5, 3, 1},
                                   {2, 2, 6, 6, 10, 10, 14, 14, 14, 14, 10, 10, 6, 6, 2, 2}};

#if WIDE
#define STRIP_WIDTH 4

// Four values from any place in a row.
INLINE float4 read_any_four(global const short* row, int x)
{
    uint4 words = *(global const any_uint4*)(row + (x & ~1));
    return unpack(words.x, words.y, words.z, x & 1);
}

// As below, in floats and four values wide.
INLINE void move_strip(local short* out, History h, int2 from, int lane, int first, int last)
{
    int side = WINDOW / PLANES, y = from.y >> SUBPEL_BITS;
    int x = CLAMP(from.x >> SUBPEL_BITS, -side - 3, h.width + 2) * PLANES + lane;
    float4 fade = convert_float4(vload4(0, kFade[PLANES - 1] + lane)) / 256;
    ARRAY(float, across, TAPS);
    ARRAY(float, down, TAPS);
    ARRAY(float4, rows, TAPS);
    int is_whole = ((from.x | from.y) & 15) == 0;
    UNROLL
    for (int i = 0; i < TAPS; ++i) {
        across[i] = is_whole ? 0 : kLanczos[from.x & 15][i] / 32768.0f;
        down[i] = is_whole ? 0 : kLanczos[from.y & 15][i] / 32768.0f;
        rows[i] = (float4)0;
    }
    for (int row = is_whole ? first : first - (TAPS - 1); row < last; ++row) {
        float4 sum;
        if (is_whole) {
            sum =
                read_any_four(history_row(h, y + row), x) * (1.0f / (1 << (HISTORY_BITS - PREDICTION_BITS)));
        } else {
            UNROLL
            for (int i = 0; i + 1 < TAPS; ++i)
                rows[i] = rows[i + 1];
            global const any_uint4* p =
                (global const any_uint4*)(history_row(h, y + row + 3) + (x & ~1) - 2 * PLANES);
            uint8 words = (uint8)(p[0], p[1]);
            int odd = PLANES == 1 && (x & 1);
            float16 v =
                (float16)(unpack(words.s0, words.s1, words.s2, odd),
                          unpack(words.s2, words.s3, words.s4, odd),
                          unpack(words.s4, words.s5, words.s6, odd), unpack(words.s6, words.s7, 0, odd));
            rows[TAPS - 1] = PLANES == 1
                                 ? across[0] * v.s0123 + across[1] * v.s1234 + across[2] * v.s2345 +
                                       across[3] * v.s3456 + across[4] * v.s4567 + across[5] * v.s5678
                                 : across[0] * v.s0123 + across[1] * v.s2345 + across[2] * v.s4567 +
                                       across[3] * v.s6789 + across[4] * v.s89ab + across[5] * v.sabcd;
            if (row < first)
                continue;
            sum = down[0] * rows[0] + down[1] * rows[1] + down[2] * rows[2] + down[3] * rows[3] +
                  down[4] * rows[4] + down[5] * rows[5];
        }
        local short4* to = (local short4*)(out + row * PREDICTION_ROW(PLANES));
        if (SPACING < WINDOW)
            sum = convert_float4(*to) + sum * fade * kFade[PLANES - 1][row * PLANES];
        *to = convert_short4(convert_int4_rte(sum));
    }
}
#else
#define STRIP_WIDTH LANES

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
    if (SPACING < WINDOW)
        value = get(out) + mul_q15(value, fade * splat(128 * kFade[PLANES - 1][row * PLANES]));
    put(out, value);
}

// The rows [first, last) of one strip of a window, whose corner is to come from `from`, in sixteenths.
INLINE void move_strip(local short* out, History h, int2 from, int lane, int first, int last)
{
    int side = WINDOW / PLANES, y = from.y >> SUBPEL_BITS;
    int x = CLAMP(from.x >> SUBPEL_BITS, -side - 3, h.width + 2) * PLANES + lane;
    vshort fade = CONVERT(SHORT, LOAD(constant, short, kFade[PLANES - 1] + lane));
    if (((from.x | from.y) & 15) == 0) {
        for (int row = first; row < last; ++row)
            emit(out + row * PREDICTION_ROW(PLANES),
                 shift_even(read_history(history_row(h, y + row) + x), HISTORY_BITS - PREDICTION_BITS), fade,
                 row);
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
#endif

// Fills `array`, of PREDICTION_AREA(), wherever blocks of the tile reach.
INLINE void predict(local short* array, History h, Vectors vectors, Tile t)
{
    local short* out = PREDICTION_ORIGIN(array);
    int side = WINDOW / PLANES, bottom = ROUND_UP(t.rows, CELL) + REACH;
    int layers = WINDOW / SPACING;
    if (layers > 1) {
        clear(array, PREDICTION_AREA(PLANES));
        sync();
    }
    for (int layer = 0; layer < layers * layers; ++layer) {
        // The first windows that reach the halo: those between the points of the grid, or else those on them.
        int left = layer % 2 ? -side : -4 - 4 * PLANES, top = layer / 2 ? -side : -4 - 4 * PLANES;
        FOR_BLOCKS (lane, y, 0, (t.cols + REACH - left) * PLANES, top, bottom, STRIP_WIDTH, side) {
            int x = left + (uint)lane / WINDOW * side;
            int2 corner = (int2)(t.x + x, t.y + y), point = (corner + side / 2) * PLANES / SPACING;
            int2 vector = whole(vector_at(vectors, point.x, point.y), PLANES - 1);
            move_strip(out + y * PREDICTION_ROW(PLANES) + left * PLANES + lane, h, corner * 16 + vector,
                       (uint)lane % WINDOW, MAX(-REACH - y, 0), MIN(bottom - y, side));
        }
        sync();
    }
}
