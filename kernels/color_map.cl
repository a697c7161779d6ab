// Grey maps of a picture's RGB values. The opponent maps follow Itti, Koch and Niebur 1998:
//
//   r, g, b = 255 * (R, G, B) / (R + G + B)
//   red = r - (g + b) / 2, and likewise green and blue;   yellow = -2 (blue + |r - g|);   each within 0..255
//   red_green = 128 + (red - green) / 2,   blue_yellow = 128 + (blue - yellow) / 2

#include "tile.cl"

// MAP is one of these, in the order of the parameter's choices.
enum { RED, GREEN, BLUE, LUMINANCE, LUMINANCE_NTSC, RED_GREEN, BLUE_YELLOW };

INLINE vfloat unit(vfloat v) { return clamp_f(v, 0, 255); }

INLINE vfloat opponency(vfloat r, vfloat g, vfloat b, float dark)
{
    vfloat sum = r + g + b;
    vfloat scale = sum >= 3 * dark ? 255 / max_f(sum, (vfloat)1e-9f) : (vfloat)0;
    r *= scale;
    g *= scale;
    b *= scale;
    if (MAP == RED_GREEN)
        return unit(r - (g + b) / 2) - unit(g - (r + b) / 2);
    vfloat blue = b - (r + g) / 2;
    return unit(blue) - unit(-2 * (blue + max_f(r - g, g - r)));
}

INLINE vfloat grey(vfloat r, vfloat g, vfloat b, float dark)
{
    switch (MAP) {
    case RED: return r;
    case GREEN: return g;
    case BLUE: return b;
    case LUMINANCE: return (r + g + b) * (1.0f / 3);
    case LUMINANCE_NTSC: return 0.298936f * r + 0.587043f * g + 0.114021f * b;
    default: return unit(128 + opponency(r, g, b, dark) / 2);
    }
}

INLINE vshort map_luma(vshort luma, vfloat u, vfloat v, ColorCoding c, float dark)
{
    vfloat y = (to_float(luma) - c.black) * (255 / c.luma_range);
    vfloat r = y + 2 * (1 - c.kr) * v, b = y + 2 * (1 - c.kb) * u;
    vfloat g = (y - c.kr * r - c.kb * b) * (1 / (1 - c.kr - c.kb));
    return round_to_short(c.black + grey(unit(r), unit(g), unit(b), dark) * (c.luma_range / 255));
}

// The tile is one of chroma, and takes the luma under it along.
kernel void color_map(SOURCE(in_y), SOURCE(in_u), SOURCE(in_v), TARGET(out_y), TARGET(out_u), TARGET(out_v),
                      int2 size, int2 luma_size, ColorCoding coding, float dark)
{
    Tile t = this_tile(size);
    Target out = target(out_y);
    FOR_VECTORS (x, y, t, 0) {
        vfloat u = to_float(read_samples(source(in_u), t, x, y) - splat(128)) * (255 / coding.chroma_range);
        vfloat v = to_float(read_samples(source(in_v), t, x, y) - splat(128)) * (255 / coding.chroma_range);
        int column = 2 * (t.x + x);
        for (int row = 2 * (t.y + y); row < MIN(2 * (t.y + y + 1), luma_size.y); ++row) {
            vshort left, right;
            read_luma_pairs(source(in_y), luma_size, t, x, y, row % 2, &left, &right);
            merge_bytes(out.data + row * out.stride + column, luma_size.x - column,
                        map_luma(left, u, v, coding, dark), map_luma(right, u, v, coding, dark));
        }
        write_chroma(target(out_u), target(out_v), t, x, y, splat(128), splat(128));
    }
}
