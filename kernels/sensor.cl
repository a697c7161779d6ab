// What the kernels of `defects` know of the sensor.
//
// The running mean of the frames has FINE_BITS. The marks, a byte for each sample that is to be mended, lie
// in the same way, and those of U hold for V too:
//
//   +-----------+
//   |     Y     |
//   +-----+-----+
//   |  U  |  V  |
//   +-----+-----+
//   <- pitch --->

#include "planes.cl"

INLINE int place_of(int2 luma, int plane, int x, int y)
{
    int pitch = MEAN_PITCH(luma.x);
    return MEAN_MARGIN + (plane ? luma.y + y : y) * pitch + (plane == 2 ? pitch / 2 : 0) + x;
}

INLINE vshort read_fine(global const short* p) { return CONVERT(SHORT, LOAD(global, short, p)); }

// A plane's offsets of rows or of columns, with FINE_BITS. `lines` is luma's count.
#define OFFSETS_OF(offsets, lines, plane) ((offsets) + (plane)*STRIPE_PITCH(lines))
