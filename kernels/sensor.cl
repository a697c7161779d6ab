// The buffers that the kernels of `defects` share.
//
// The running mean of the frames has FINE_BITS fractional bits. The marks are a byte for each sample, which
// is 1 for a defect; those of U hold for V too. Both are laid out like this:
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
