// Fits a YUV frame into an XRGB8888 screen, with black around it.
//
// Each plane is sampled bilinearly, chroma lying midway between its four luma samples. Then, with the
// offsets taken away and coefficients from ITU-R BT.601 or BT.709:
//
//     R = ky Y + rv V        G = ky Y - gu U - gv V        B = ky Y + bu U
//
// Only the pass across has to fetch lane by lane, so it is made once for each source line that a tile
// needs, and the pass down is in whole vectors. The host rotates by swapping a plane's stride and step,
// and by mapping an axis backwards.

#include "tile.cl"

// Samples carry 7 bits of fraction, and coefficients are divided by 4 to fit Q15, which leaves 5.
#define SAMPLE_BITS 7
#define RGB_BITS 5

// For each column or row of a tile: the source sample before it, and the Q15 weight of the one after.
typedef struct {
    local short* index;
    local short* weight;
} Taps;

INLINE void set_tap(Taps taps, int i, float position, int length)
{
    position = MIN(MAX(position, 0.0f), (float)(length - 1));
    int index = (int)position;
    taps.index[i] = index;
    taps.weight[i] = (int)((position - index) * 32767.0f + 0.5f);
}

INLINE void set_taps(Taps luma, Taps chroma, int i, float position, int length)
{
    set_tap(luma, i, position, length);
    set_tap(chroma, i, (position - 0.5f) * 0.5f, (length + 1) >> 1);
}

// The source lines of a tile: a run from `first`, or two for each row if that would be fewer.
typedef struct {
    int first, count;
    bool paired;
} Lines;

INLINE Lines lines_of(Taps down, Tile t)
{
    int a = down.index[0], b = down.index[t.rows - 1];
    int run = MAX(a, b) - MIN(a, b) + 2;
    return (Lines){MIN(a, b), MIN(run, 2 * t.rows), run > 2 * t.rows};
}

INLINE vshort blend(vshort a, vshort b, vshort weight) { return a + mul_q15(b - a, weight); }

INLINE void sample_across(local short* out, Source in, int2 size, Taps across, Taps down, Tile t)
{
    Lines lines = lines_of(down, t);
    FOR_BLOCKS (x, line, 0, t.cols, 0, lines.count, LANES, 1) {
        int y = lines.paired ? down.index[line >> 1] + (line & 1) : lines.first + line;
        global const uchar* row = row_of(in, y, size.y);
        short left[LANES], right[LANES];
        UNROLL
        for (int i = 0; i < LANES; ++i) {
            int index = across.index[x + i];
            left[i] = row[index * in.step];
            right[i] = row[MIN(index + 1, size.x - 1) * in.step];
        }
        put(out + line * TILE_W + x,
            blend(CONVERT(SHORT, LOAD(private, short, left)) << splat(SAMPLE_BITS),
                  CONVERT(SHORT, LOAD(private, short, right)) << splat(SAMPLE_BITS), get(across.weight + x)));
    }
}

INLINE vshort sample_down(local const short* in, Lines lines, Taps down, int x, int y, int offset)
{
    in += (lines.paired ? 2 * y : down.index[y] - lines.first) * TILE_W + x;
    return blend(get(in), get(in + TILE_W), splat(down.weight[y])) - splat(offset << SAMPLE_BITS);
}

INLINE vuint channel(vshort value, vshort mask)
{
    return CONVERT(uint, saturate(SHIFT_ROUND(value, RGB_BITS)) & mask);
}

INLINE void write_pixels(global uint* p, int count, vuint pixels)
{
    if (count >= LANES) {
        STORE(global, uint, p, pixels);
        return;
    }
    uint lanes[LANES];
    STORE(private, uint, lanes, pixels);
    for (int i = 0; i < count; ++i)
        p[i] = lanes[i];
}

// Screen pixel (x, y) shows the luma position map.xy + (x, y) * map.zw, if it is within `area` (left,
// top, right, bottom). `luma` is ky and Y's offset; `chroma` is rv, gu, gv and bu.
kernel void to_xrgb(SOURCE(in_y), SOURCE(in_u), SOURCE(in_v), int2 size, global uint* out, int pitch,
                    int2 screen, int4 area, float4 map, int2 luma, int4 chroma)
{
    XRGB_ARRAYS;
    Taps luma_across = {columns[0], columns[1]}, chroma_across = {columns[2], columns[3]};
    Taps luma_down = {rows[0], rows[1]}, chroma_down = {rows[2], rows[3]};
    local short* column_mask = columns[4];
    Tile t = this_tile(screen);

    FOR_ITEMS (i, t.cols) {
        set_taps(luma_across, chroma_across, i, map.x + (t.x + i) * map.z, size.x);
        column_mask[i] = t.x + i >= area.x && t.x + i < area.z ? 255 : 0;
    }
    FOR_ITEMS (i, t.rows)
        set_taps(luma_down, chroma_down, i, map.y + (t.y + i) * map.w, size.y);
    sync();

    int2 half_size = (size + 1) >> 1;
    sample_across(planes[0], source(in_y), size, luma_across, luma_down, t);
    sample_across(planes[1], source(in_u), half_size, chroma_across, chroma_down, t);
    sample_across(planes[2], source(in_v), half_size, chroma_across, chroma_down, t);
    sync();

    Lines luma_lines = lines_of(luma_down, t), chroma_lines = lines_of(chroma_down, t);
    FOR_VECTORS (x, y, t, 0) {
        vshort grey = mul_q15(sample_down(planes[0], luma_lines, luma_down, x, y, luma.y), splat(luma.x));
        vshort u = sample_down(planes[1], chroma_lines, chroma_down, x, y, 128);
        vshort v = sample_down(planes[2], chroma_lines, chroma_down, x, y, 128);
        vshort mask = get(column_mask + x) & splat(t.y + y >= area.y && t.y + y < area.w ? 255 : 0);

        vuint r = channel(grey + mul_q15(v, splat(chroma.x)), mask);
        vuint g = channel(grey - mul_q15(u, splat(chroma.y)) - mul_q15(v, splat(chroma.z)), mask);
        vuint b = channel(grey + mul_q15(u, splat(chroma.w)), mask);
        write_pixels(out + (t.y + y) * pitch + t.x + x, t.width - t.x - x,
                     0xff000000u | r << 16 | g << 8 | b);
    }
}
