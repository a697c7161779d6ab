// The history, which is the temporal stage's last result in 16 bits, and its motion vectors.
//
// Each row has margins that repeat its end samples, so a moved window needs no test for the left or right
// border:
//
//   | HISTORY_MARGIN | samples, with U and V interleaved | HISTORY_MARGIN or more |
//   <------------------------------- pitch ------------------------------------->

#include "tile.cl"

// Fractional bits of a sample.
#define HISTORY_BITS 7
#define PREDICTION_BITS 5 // what is kept of them once the history is moved

typedef struct {
    UNUSED_FIRST;
    global const short* data;
    int pitch, width, height;
} History;

INLINE History history_of(global const short* buffer, int2 size, int planes)
{
    History h;
    h.data = buffer + HISTORY_MARGIN, h.pitch = HISTORY_PITCH(size.x * planes);
    h.width = size.x, h.height = size.y;
    return h;
}

// Adding an unsigned count of bytes saves an embedded GPU most of the 64-bit arithmetic.
INLINE global const short* add_values(global const short* p, uint count)
{
    return (global const short*)((global const char*)p + 2 * count);
}

INLINE global const short* history_row(History h, int y)
{
    return add_values(h.data, CLAMP(y, 0, h.height - 1) * h.pitch);
}
INLINE vshort read_history(global const short* p) { return CONVERT(SHORT, LOAD(global, short, p)); }

// A vector says where the window of WINDOW x WINDOW luma samples around a point of a grid came from, in
// sixteenths of a sample.
#define SUBPEL_BITS 4

typedef struct {
    UNUSED_FIRST;
    global const short2* data;
    int cols, rows;
} Vectors;

INLINE Vectors vectors_of(global const short2* buffer, int2 size, int spacing)
{
    Vectors v;
    v.data = buffer, v.cols = GRID_POINTS(size.x, spacing), v.rows = GRID_POINTS(size.y, spacing);
    return v;
}

INLINE int2 vector_at(Vectors v, int col, int row)
{
    short2 vector = v.data[CLAMP(row, 0, v.rows - 1) * v.cols + CLAMP(col, 0, v.cols - 1)];
    return (int2)(vector.x, vector.y);
}

// vector / 2^bits, rounded to nearest.
INLINE int2 whole(int2 vector, int bits) { return (vector + (1 << bits >> 1)) >> bits; }
