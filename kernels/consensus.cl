// Turns each window's findings (motion.cl) into its final vector, with the help of its neighbours.
//
//   result = the u that minimises the sum over 5x5 windows of  weight * (u - v)' F (u - v)
//
// v is a window's own vector. F is its firmness: the 2x2 matrix for which that term is the fraction by which
// u raises the window's cost. A neighbour's weight is low if its vector fits this window badly. So a flat
// window takes on its neighbours' motion, and a textured one keeps its own.
//
// Noise always matches a little better somewhere else, so the result is zero unless one of three tests
// passes:
//
//   gain     the windows that agree match much better than they do at rest
//   pull     the slopes of their costs point the same way, in this frame and the last few
//   support  the guesses, which come from the last frame or the thumbnail, match better than rest
//
// In a still scene, pull and support are as often negative as positive. Their tests compare the square of the
// sum with the sum of the squares, so they need to know nothing about the noise.
//
// The thresholds were set by trial. Check a change with the Motion tests and tools/peers/quality.py.

#include "history.cl"

#define MISFIT 0.08f       // the fraction of a window's cost at which a neighbour's weight falls to a quarter
#define FALLOFF 0.5f       // of a neighbour's weight, with the square of its distance
#define CLEAR_GAIN 0.27f   // as a fraction of one window's cost
#define KEPT_GAIN 0.08f    // the same where the last frame moved
#define BEYOND_CHANCE 7.5f // the square of a sum over its sum of squares, which is about 1 for noise
#define MEMORY 0.8f        // how much of a pull is left a frame later

// The planes of findings, with a value for each point of the grid. The margins around them stay zero.
enum {
    VECTOR_X, // in samples
    VECTOR_Y,
    FIRM_XX,
    FIRM_XY,
    FIRM_YY,
    GAIN,
    PULL_X,
    PULL_Y,
    SUPPORT,
    // These are kept from frame to frame.
    PULLS_X,
    PULLS_Y,
    PULLS_SQUARED,
    RESULT_X, // in sixteenths
    RESULT_Y,
};

// Where the point (col, row) is in the first plane.
INLINE int finding_index(int2 grid, int col, int row)
{
    return (row + FINDING_MARGIN) * FINDING_PITCH(grid.x) + col + FINDING_MARGIN;
}

// A CPU settles a vector of points at once. A GPU has only the registers for one.
#if NATIVE
#define POINTS LANES
typedef vfloat Points;
typedef vint Flags;
#define FOUND(p, plane) LOAD(global, float, (p) + (plane)*area)
#define KEEP(p, plane, v) STORE(global, float, (p) + (plane)*area, v)
#define TRUNCATE(v) CONVERT(float, CONVERT(int, v))
#else
#define POINTS 1
typedef float Points;
typedef int Flags;
#define FOUND(p, plane) (p)[(plane)*area]
#define KEEP(p, plane, v) FOUND(p, plane) = (v)
#define TRUNCATE(v) trunc(v)
#endif

INLINE Points quadratic(Points xx, Points xy, Points yy, Points x, Points y)
{
    return xx * x * x + 2 * xy * x * y + yy * y * y;
}

// The offset makes the values positive, so that truncation rounds to nearest.
INLINE Points to_sixteenths(Points samples)
{
    return TRUNCATE(CLAMP(samples, (Points)-256, (Points)256) * 16 + 4096.5f) - 4096;
}

// The tests of pull and support. Neighbours are `apart` points from each other, so that their windows share
// no noise.
INLINE Flags leans(global float* own, int pitch, int area, int apart)
{
    Points x = MEMORY * FOUND(own, PULLS_X), y = MEMORY * FOUND(own, PULLS_Y),
           squared = MEMORY * MEMORY * FOUND(own, PULLS_SQUARED);
    Points support = 0, support_squared = 0;
    for (int j = -NEIGHBOURS; j <= NEIGHBOURS; ++j)
        UNROLL_ON_GPU(1)
    for (int i = -NEIGHBOURS; i <= NEIGHBOURS; ++i) {
        global const float* p = own + (j * pitch + i) * apart;
        Points px = FOUND(p, PULL_X), py = FOUND(p, PULL_Y), s = FOUND(p, SUPPORT);
        x += px;
        y += py;
        squared += px * px + py * py;
        support += s;
        support_squared += s * s;
    }
    KEEP(own, PULLS_X, x);
    KEEP(own, PULLS_Y, y);
    KEEP(own, PULLS_SQUARED, squared);
    return x * x + y * y > BEYOND_CHANCE * squared ||
           (support > 0 && support * support > BEYOND_CHANCE * support_squared);
}

INLINE void settle_points(global float* own, int pitch, int area, int apart)
{
    Flags moves = leans(own, pitch, area, apart);
    Points x = FOUND(own, VECTOR_X), y = FOUND(own, VECTOR_Y);
    Points own_xx = FOUND(own, FIRM_XX) / MISFIT, own_xy = FOUND(own, FIRM_XY) / MISFIT,
           own_yy = FOUND(own, FIRM_YY) / MISFIT;
    Points gain = 0, slope_x = 0, slope_y = 0;
    Points xx = 1e-6f, xy = 0, yy = 1e-6f; // not zero, for the lanes past the grid
    for (int j = -NEIGHBOURS; j <= NEIGHBOURS; ++j)
        UNROLL_ON_GPU(1)
    for (int i = -NEIGHBOURS; i <= NEIGHBOURS; ++i) {
        global const float* p = own + (j * pitch + i) * apart;
        Points dx = FOUND(p, VECTOR_X) - x, dy = FOUND(p, VECTOR_Y) - y;
        Points misfit = 1 + quadratic(own_xx, own_xy, own_yy, dx, dy);
        Points weight = 1 / (misfit * misfit * (1 + FALLOFF * (i * i + j * j)));
        Points a = weight * FOUND(p, FIRM_XX), b = weight * FOUND(p, FIRM_XY), c = weight * FOUND(p, FIRM_YY);
        xx += a;
        xy += b;
        yy += c;
        slope_x += a * dx + b * dy;
        slope_y += b * dx + c * dy;
        gain += weight * FOUND(p, GAIN);
    }
    Points determinant = xx * yy - xy * xy;
    x += (yy * slope_x - xy * slope_y) / determinant;
    y += (xx * slope_y - xy * slope_x) / determinant;

    // The windows' gains are for their own vectors. Where those cancel out, the result gains less.
    gain = MIN(gain, quadratic(xx, xy, yy, x, y));
    Flags has_moved = FOUND(own, RESULT_X) != 0 || FOUND(own, RESULT_Y) != 0;
    moves |= gain > (has_moved ? (Points)KEPT_GAIN : (Points)CLEAR_GAIN);
    KEEP(own, RESULT_X, moves ? to_sixteenths(x) : (Points)0);
    KEEP(own, RESULT_Y, moves ? to_sixteenths(y) : (Points)0);
}

// A group takes TILE_W x TILE_H / SETTLE_STRETCH points.
kernel void settle(global float* findings, int2 grid, int spacing, global short2* vectors)
{
    int area = FINDING_AREA(grid.x, grid.y), rows = TILE_H / SETTLE_STRETCH;
    int left = get_group_id(0) * TILE_W, top = get_group_id(1) * rows;
    FOR_BLOCKS (col, row, left, MIN(left + TILE_W, grid.x), top, MIN(top + rows, grid.y), POINTS, 1) {
        global float* own = findings + finding_index(grid, col, row);
        settle_points(own, FINDING_PITCH(grid.x), area, WINDOW / spacing);
        for (int i = 0; i < MIN(POINTS, grid.x - col); ++i)
            vectors[row * grid.x + col + i] =
                (short2)((short)own[RESULT_X * area + i], (short)own[RESULT_Y * area + i]);
    }
}
