// Applies the tone curve that exposure.cl has made.
//
//   luma = curve(in + a correction against banding) + dither
//   chroma = 128 + (in - 128) * the factor by which the curve raises luma's distance from black
//
// The input has 8 bits, so a clean gradient is a staircase, and the gain would turn its steps into bands. So
// a sample that is close to the smoothed picture is first moved towards it, by at most half a code value. The
// smoothed picture is interpolated from nodes, which are the means of 16x16 samples.

#include "planes.cl"

#define BLOCK_ROWS 4
#define DEBANDING_RANGE (3 * FINE / 2) // a sample further from the smoothed picture is detail

INLINE vshort look_up(global const short* table, vshort i)
{
#define FOUR(a, b, c, d) table[i.s##a], table[i.s##b], table[i.s##c], table[i.s##d]
#if LANES == 1
    return table[i];
#elif LANES == 4
    return (vshort)(FOUR(0, 1, 2, 3));
#else
    return (vshort)(FOUR(0, 1, 2, 3), FOUR(4, 5, 6, 7), FOUR(8, 9, a, b), FOUR(c, d, e, f));
#endif
}

// From one node's value towards the next one's, for samples at these positions in the plane.
INLINE vshort between(vshort from, vshort to, vshort position)
{
    vshort past = position & splat(NODE_SPACING - 1);
    return from + mul_q15(to - from, (past + past + splat(1)) * splat(16384 / NODE_SPACING));
}

// The smoothed picture under a vector, on the row of nodes above it or on the one below.
INLINE vshort along_nodes(global const short* nodes, int2 luma, int plane, Tile t, int x, int y, int below)
{
    x += t.x, y += t.y;
    global const short* p =
        nodes + (plane * NODES(luma.y) + y / NODE_SPACING + below) * NODES(luma.x) + x / NODE_SPACING;
    return between(splat(p[0]), splat(p[1]), splat(x) + lane_numbers());
}

// With FINE_BITS.
INLINE vshort deband(vshort sample, vshort above, vshort below, int y, int most)
{
    vshort fine = sample << FINE_BITS, off = between(above, below, splat(y)) - fine;
    vshort reach = clamp_s(splat(DEBANDING_RANGE) - abs_s(off), splat(0), splat(most));
    return fine + clamp_s(off, -reach, reach);
}

// `factor` is in 1024ths. The gain never takes a colour further than `most` from grey, the range's limit.
INLINE vshort scale_colour(vshort fine, vshort factor, vshort noise, int most)
{
    vshort colour = fine - splat(128 * FINE), reach = max_s(abs_s(colour) >> 3, splat(8 * most));
    vshort eighths = clamp_s(mul_q15(colour * splat(4), factor), -reach, reach);
    return splat(128) + ((eighths + (noise >> 3)) >> 3);
}

kernel void tone(SOURCES(in), TARGET(out_y), TARGET(out_u), TARGET(out_v), int2 luma,
                 global const short* nodes, global const TonePlan* plan, int most_colour)
{
    int most = plan->debanding;
    Tile t = tile_of(luma, 0);
    FOR_BLOCKS (x, top, 0, t.cols, 0, t.rows, LANES, BLOCK_ROWS) {
        if (t.x + x >= t.width)
            continue;
        vshort above = along_nodes(nodes, luma, 0, t, x, top, 0),
               below = along_nodes(nodes, luma, 0, t, x, top, 1);
        for (int y = top; y < MIN(top + BLOCK_ROWS, t.rows); ++y) {
            vshort fine = deband(read_samples(source(in_y), t, x, y), above, below, t.y + y, most);
            vshort out = look_up(plan->luma, SHIFT_EVEN(fine, 2));
            write_samples(target(out_y), t, x, y, (out + dither(t.x + x, t.y + y, 0)) >> FINE_BITS);
        }
    }

    Tile c = tile_of(luma, 1);
    FOR_BLOCKS (x, top, 0, c.cols, 0, c.rows, LANES, BLOCK_ROWS) {
        if (c.x + x >= c.width)
            continue;
        vshort u_above = along_nodes(nodes, luma, 1, c, x, top, 0),
               u_below = along_nodes(nodes, luma, 1, c, x, top, 1);
        vshort v_above = along_nodes(nodes, luma, 2, c, x, top, 0),
               v_below = along_nodes(nodes, luma, 2, c, x, top, 1);
        for (int y = top; y < MIN(top + BLOCK_ROWS, c.rows); ++y) {
            vshort factor =
                look_up(plan->chroma, SHIFT_ROUND(read_luma_sums(source(in_y), luma, c, x, y), 2));
            vshort u = deband(read_samples(source(in_u), c, x, y), u_above, u_below, c.y + y, most);
            vshort v = deband(read_samples(source(in_v), c, x, y), v_above, v_below, c.y + y, most);
            vshort noise = dither(c.x + x, c.y + y, 0);
            write_chroma(target(out_u), target(out_v), c, x, y, scale_colour(u, factor, noise, most_colour),
                         scale_colour(v, factor, noise, most_colour));
        }
    }
}

INLINE short scaled(short sigma, float factor) { return MIN(sigma * factor + 0.5f, 32767.0f); }

// Scales the noise maps by the curve's slope. It is read once for each cell of chroma, which is four of luma.
kernel void scale_noise(SOURCE(in), int2 luma, global const TonePlan* plan, global const short* luma_map,
                        global short* next_luma_map, int luma_pitch, global const short* chroma_map,
                        global short* next_chroma_map, int chroma_pitch)
{
    Tile t = tile_of(luma, 0);
    FOR_BLOCKS (i, j, 0, t.cols, 0, t.rows, 2 * CELL, 2 * CELL) {
        int x = t.x + i, y = t.y + j, col = x / (2 * CELL), row = y / (2 * CELL);
        if (x >= luma.x)
            continue;
        global const uchar *upper = row_of(source(in), y + 2, luma.y),
                           *lower = row_of(source(in), y + 5, luma.y);
        int left = MIN(x + 2, luma.x - 1), right = MIN(x + 5, luma.x - 1);
        int code = (upper[left] + upper[right] + lower[left] + lower[right] + 2) / 4;
        int at = row * chroma_pitch + col;
        next_chroma_map[at] = scaled(chroma_map[at], plan->chroma[code] * (1.0f / 1024));
        UNROLL
        for (int k = 0; k < 4; ++k) {
            at = (2 * row + k / 2) * luma_pitch + 2 * col + k % 2;
            next_luma_map[at] = scaled(luma_map[at], plan->slope[code]);
        }
    }
}
