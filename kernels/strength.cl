// Strengths that follow the noise.
//
//   strength(place) = fixed + sigmas * sigma(place)
//   sigma(place, band) = map(place) * bands[band]
//
// A user gives either `fixed`, in code values, or `sigmas`. A map has one value for each cell of 4x4 samples.

#include "tile.cl"

#define MAP_UNIT 64.0f // a map's value for one code value

// The strength is fixed + per_map * the map's value.
typedef struct {
    UNUSED_FIRST;
    float fixed, per_map;
    float sigmas;
    global const short* map;
    int pitch, cols, rows;
    global const PlaneNoise* noise;
} Strength;

// The noise in the 4x4 DCT's coefficients whose indices sum to `order`, on the picture halved `level`
// times, relative to white noise. Lower frequencies than those measured are extrapolated,
// with a rise of at most 1.5 times. The mean (order 0) is made of the lowest bands at half size.
static float band_of(global const PlaneNoise* noise, int level, int order)
{
    float low = noise->bands[4], next = noise->bands[5];
    float lowest = low * CLAMP(low / next, 1.0f, 1.5f);
    if (order == 0)
        return level ? lowest : native_sqrt((2 * lowest * lowest + 3 * low * low + 2 * next * next) / 7);
    if (level < 2)
        return noise->bands[4 * level + MIN(order, 4) - 1];
    return order == 1 ? lowest : order == 2 ? low : order == 3 ? (low + next) / 2 : next;
}

// The RMS over all bands. Of the 16 coefficients, 1, 2, 3, 4 and 6 have the orders 0 to 4 and more.
static float overall(global const PlaneNoise* noise)
{
    float sum = 0;
    for (int order = 0; order <= 4; ++order) {
        float value = band_of(noise, 0, order);
        sum += (order < 4 ? order + 1 : 6) * value * value;
    }
    return native_sqrt(sum / 16);
}

// A strength in code values stands for white noise.
INLINE float band(Strength s, int level, int order)
{
    return s.sigmas > 0 ? band_of(s.noise, level, order) : 1;
}

// The host's Noise::Arguments, as kernel parameters and then as a value.
#define STRENGTH(name)                                                                                       \
    global const short *name##_map, global const PlaneNoise *name##_noise, StrengthLayout name##_layout
#define strength(name) make_strength(name##_map, name##_noise, &name##_layout)

INLINE Strength make_strength(global const short* map, global const PlaneNoise* noise,
                              const StrengthLayout* at)
{
    Strength s;
    s.fixed = at->fixed, s.sigmas = at->sigmas, s.noise = noise + at->plane;
    s.map = map, s.pitch = at->map.pitch, s.cols = at->map.cols, s.rows = at->map.rows;
    s.per_map = s.sigmas > 0 ? s.sigmas * overall(s.noise) / MAP_UNIT : 0;
    return s;
}

INLINE float strength_in_cell(Strength s, int col, int row)
{
    if (s.per_map == 0)
        return s.fixed;
    return s.fixed + s.per_map * s.map[MIN(row, s.rows - 1) * s.pitch + MIN(col, s.cols - 1)];
}

// For a vector within its tile.
INLINE vfloat strength_at(Strength s, Tile t, int x, int y)
{
    int col = (uint)(t.x + x) / CELL, row = (uint)(t.y + y) / CELL;
#if LANES <= CELL
    return (vfloat)strength_in_cell(s, col, row);
#else
    if (s.per_map == 0)
        return (vfloat)s.fixed;
    // The pitch leaves room for a whole vector's cells.
    global const short* p = s.map + row * s.pitch + MIN(col, s.cols - 1);
    return (s.fixed + s.per_map * (float4)(p[0], p[1], p[2], p[3])).s0000111122223333;
#endif
}

// LANES values of a 16-bit plane, `spacing` apart, with the border rule.
INLINE vshort read_shorts(global const short* plane, int pitch, int2 size, int x, int y, int spacing)
{
#if LANES == 1
    return plane[(uint)(CLAMP(y, 0, size.y - 1) * pitch + CLAMP(x, 0, size.x - 1))];
#else
    global const short* row = plane + CLAMP(y, 0, size.y - 1) * pitch;
    if (spacing == 1 && x >= 0 && x + LANES <= size.x)
        return CONVERT(SHORT, LOAD(global, short, row + x));
#if NATIVE
    // The nearest vector inside, shifted by way of memory, is several times faster than lane after lane.
    if (spacing == 1 && size.x >= LANES) {
        int inside = CLAMP(x, 0, size.x - LANES);
        short extended[3 * LANES];
        STORE(private, short, extended, (VECTOR(short))row[0]);
        STORE(private, short, extended + LANES, LOAD(global, short, row + inside));
        STORE(private, short, extended + 2 * LANES, (VECTOR(short))row[size.x - 1]);
        return CONVERT(SHORT, LOAD(private, short, extended + LANES + CLAMP(x - inside, -LANES, LANES)));
    }
    if (spacing == 2 && x >= 0 && x + 2 * LANES <= size.x) {
        vshort even, odd;
        unzip(CONVERT(SHORT, LOAD(global, short, row + x)),
              CONVERT(SHORT, LOAD(global, short, row + x + LANES)), &even, &odd);
        return even;
    }
#endif
    short lanes[LANES];
    for (int i = 0; i < LANES; ++i)
        lanes[i] = row[CLAMP(x + i * spacing, 0, size.x - 1)];
    return CONVERT(SHORT, LOAD(private, short, lanes));
#endif
}

INLINE void write_shorts(global short* p, vshort v) { STORE(global, short, p, CONVERT(short, v)); }

// The first `count` lanes, of which there is at least one.
INLINE void write_some_shorts(global short* p, int count, vshort v)
{
    if (LANES == 1 || count >= LANES) {
        write_shorts(p, v);
        return;
    }
    short lanes[LANES];
    STORE(private, short, lanes, CONVERT(short, v));
    for (int i = 0; i < count; ++i)
        p[i] = lanes[i];
}
