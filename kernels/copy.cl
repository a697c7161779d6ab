// Copies planes between any two layouts.

#include "tile.cl"

kernel void copy_luma(SOURCE(in), TARGET(out), int2 size)
{
    Tile t = this_tile(size);
    FOR_VECTORS (x, y, t, 0)
        write_samples(target(out), t, x, y, read_samples(source(in), t, x, y));
}

kernel void copy_chroma(SOURCE(u), SOURCE(v), TARGET(out_u), TARGET(out_v), int2 size)
{
    Tile t = this_tile(size);
    FOR_VECTORS (x, y, t, 0)
        write_chroma(target(out_u), target(out_v), t, x, y, read_samples(source(u), t, x, y),
                     read_samples(source(v), t, x, y));
}
