// Turns what the stages cannot read into 4:2:0.
//
// A chroma sample is the mean of those that it covers. RGB is that of a camera's ISP, so already gamma-coded:
//
//   Y = black + to_y . (R, G, B),   U = 128 + to_u . (R, G, B),   V = 128 + to_v . (R, G, B)

#include "tile.cl"

// LANES samples that are `spacing` apart, from the plane's sample (x, y) on. Unlike read_samples(), for any
// step.
INLINE vshort read_spaced(Source in, int2 size, int x, int y, int spacing)
{
    global const uchar* row = row_of(in, y, size.y);
    if (x + (LANES - 1) * spacing >= size.x)
        return gather(row, in.step, x, spacing, size.x);
    short lanes[LANES];
    UNROLL
    for (int i = 0; i < LANES; ++i)
        lanes[i] = row[(x + i * spacing) * in.step];
    return CONVERT(SHORT, LOAD(private, short, lanes));
}

// `size` is the output's, and `rows` the input's. Without rows the picture is grey.
kernel void halve_chroma(SOURCE(u), SOURCE(v), TARGET(out_u), TARGET(out_v), int2 size, int rows)
{
    Tile t = this_tile(size);
    int2 in_size = (int2)(size.x, rows);
    FOR_VECTORS (x, y, t, 0) {
        vshort means[2] = {splat(128), splat(128)};
        for (int i = 0; i < 2 && rows > 0; ++i) {
            Source in = i ? source(v) : source(u);
            vshort sum = read_spaced(in, in_size, t.x + x, 2 * (t.y + y), 1) +
                         read_spaced(in, in_size, t.x + x, 2 * (t.y + y) + 1, 1);
            // Ties go to the even value, so that they tint nothing.
            means[i] = (sum + (sum >> 1 & splat(1))) >> 1;
        }
        write_chroma(target(out_u), target(out_v), t, x, y, means[0], means[1]);
    }
}

INLINE vshort weigh(const vshort* rgb, const float* weights, float scale)
{
    vfloat sum =
        to_float(rgb[0]) * weights[0] + to_float(rgb[1]) * weights[1] + to_float(rgb[2]) * weights[2];
    return round_to_short(sum * scale + weights[3]);
}

// The tile counts in chroma samples.
kernel void from_rgb(SOURCE(r), SOURCE(g), SOURCE(b), TARGET(out_y), TARGET(out_u), TARGET(out_v), int2 size,
                     RgbWeights coding)
{
    Tile t = this_tile((size + 1) / 2);
    Source in[3] = {source(r), source(g), source(b)};
    Target luma = target(out_y);
    FOR_VECTORS (x, y, t, 0) {
        vshort sums[3] = {splat(0), splat(0), splat(0)};
        int left = 2 * (t.x + x);
        for (int row = 2 * (t.y + y); row < 2 * (t.y + y + 1); ++row) {
            vshort values[2];
            for (int side = 0; side < 2; ++side) {
                vshort rgb[3];
                UNROLL
                for (int i = 0; i < 3; ++i) {
                    rgb[i] = read_spaced(in[i], size, left + side, row, 2);
                    sums[i] += rgb[i];
                }
                values[side] = weigh(rgb, coding.y, 1);
            }
            if (row < size.y)
                merge_bytes(luma.data + row * luma.stride + left, size.x - left, values[0], values[1]);
        }
        write_chroma(target(out_u), target(out_v), t, x, y, weigh(sums, coding.u, 0.25f),
                     weigh(sums, coding.v, 0.25f));
    }
}
