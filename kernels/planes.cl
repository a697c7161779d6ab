// For kernels that treat Y, U and V alike, and work in fractions of a code value. Plane 0 is luma.

#include "tile.cl"

#define FINE_BITS 6
#define FINE (1 << FINE_BITS) // to a code value

#define SOURCES(name) SOURCE(name##_y), SOURCE(name##_u), SOURCE(name##_v)
#define source_of(name, plane)                                                                               \
    make_source((plane) == 0   ? name##_y_buffer                                                             \
                : (plane) == 1 ? name##_u_buffer                                                             \
                               : name##_v_buffer,                                                            \
                (plane) == 0   ? name##_y_layout                                                             \
                : (plane) == 1 ? name##_u_layout                                                             \
                               : name##_v_layout)

INLINE int2 size_of(int2 luma, int plane) { return plane ? (luma + 1) >> 1 : luma; }

// The part of a plane that lies under this work-group's tile of luma.
INLINE Tile tile_of(int2 luma, int plane)
{
    int2 size = size_of(luma, plane);
    int width = plane ? TILE_W / 2 : TILE_W, height = plane ? TILE_H / 2 : TILE_H;
    int x = get_group_id(0) * width, y = get_group_id(1) * height;
    return make_tile(x, y, SOLO ? ROUND_UP(MIN(size.x - x, width), LANES) : width, MIN(size.y - y, height),
                     size.x, size.y);
}

INLINE Tile whole_plane(int2 size) { return make_tile(0, 0, size.x, size.y, size.x, size.y); }

INLINE vshort lane_numbers(void) { return CONVERT(SHORT, LANE_INDEX); }

// What to add before dropping FINE_BITS, so that an area keeps its mean. It is the R2 sequence (Roberts
// 2018), which has little energy at the low frequencies that the eye sees best.
INLINE vshort dither(int x, int y, int phase)
{
    return ((lane_numbers() * splat(193) + splat((x * 193 + y * 145 + phase * 158) & 255)) & splat(255)) >> 2;
}
