// Motion compensation: the history as it would look now.
//
// Each window is moved by its vector, through a 6-tap Lanczos filter; softer filters would blur the history
// a little more with every frame. With SPACING 8, four windows overlap everywhere and fade into each other.

#include "history.cl"
#include "lapped.cl"

#define PREDICTION_ORIGIN(array, planes)                                                                     \
    ((array) + ABOVE * PREDICTION_ROW(planes) + 16 * (planes) + 8 * (planes))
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

INLINE vshort interpolate_row(global const short* p, int planes, const vshort* taps)
{
    vshort sum = splat(0);
    UNROLL
    for (int i = 0; i < TAPS; ++i)
        sum += mul_q15(read_history(p + (i - 2) * planes), taps[i]);
    return sum;
}

INLINE void emit(local short* out, vshort value, vshort fade, int planes, int row)
{
    if (SPACING < WINDOW)
        value = get(out) + mul_q15(value, fade * splat(128 * kFade[planes - 1][row * planes]));
    put(out, value);
}

// The rows [first, last) of one strip of a window, whose corner is to come from `from`, in sixteenths.
INLINE void move_strip(local short* out, History h, int planes, int2 from, int lane, int first, int last)
{
    int side = WINDOW / planes, y = from.y >> SUBPEL_BITS;
    int x = CLAMP(from.x >> SUBPEL_BITS, -side - 3, h.width + 2) * planes + lane;
    vshort fade = CONVERT(SHORT, LOAD(constant, short, kFade[planes - 1] + lane));
    if (((from.x | from.y) & 15) == 0) {
        for (int row = first; row < last; ++row)
            emit(out + row * PREDICTION_ROW(planes),
                 read_history(history_row(h, y + row) + x) >> (HISTORY_BITS - PREDICTION_BITS), fade, planes,
                 row);
        return;
    }

    vshort across[TAPS], down[TAPS], rows[TAPS];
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
        rows[TAPS - 1] = interpolate_row(history_row(h, y + row + 3) + x, planes, across);
        if (row < first)
            continue;
        vshort sum = splat(0);
        UNROLL
        for (int i = 0; i < TAPS; ++i)
            sum += mul_q15(rows[i], down[i]);
        emit(out + row * PREDICTION_ROW(planes), sum, fade, planes, row);
    }
}

// Fills `array`, of PREDICTION_AREA(), wherever blocks of the tile reach.
INLINE void predict(local short* array, History h, Vectors vectors, int planes, Tile t)
{
    local short* out = PREDICTION_ORIGIN(array, planes);
    int side = WINDOW / planes, bottom = ROUND_UP(t.rows, CELL) + ABOVE;
    int layers = WINDOW / SPACING;
    if (layers > 1) {
        clear(array, PREDICTION_AREA(planes));
        sync();
    }
    for (int layer = 0; layer < layers * layers; ++layer) {
        int left = -(side / 2) * (1 + layer % 2), top = -(side / 2) * (1 + layer / 2);
        FOR_BLOCKS (lane, y, 0, (t.cols - 2 * left) * planes, top, bottom, LANES, side) {
            int x = left + (uint)lane / WINDOW * side;
            int2 corner = (int2)(t.x + x, t.y + y), point = (corner + side / 2) * planes / SPACING;
            int2 vector = whole(vector_at(vectors, point.x, point.y), planes - 1);
            move_strip(out + y * PREDICTION_ROW(planes) + left * planes + lane, h, planes,
                       corner * 16 + vector, (uint)lane % WINDOW, MAX(-ABOVE - y, 0), MIN(bottom - y, side));
        }
        sync();
    }
}
